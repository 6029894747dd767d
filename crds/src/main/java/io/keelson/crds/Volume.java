package io.keelson.crds;

import static io.fabric8.crd.generator.annotation.AdditionalPrinterColumn.Type.DATE;
import static io.fabric8.crd.generator.annotation.AdditionalPrinterColumn.Type.INTEGER;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.authority.Reason;
import java.util.List;
import java.util.Optional;

@Group(Names.GROUP)
@Version(Names.VERSION)
@ShortNames("kvol")
@Categories(Names.CATEGORY)
@JsonClassDescription("A replicated block device.")
@ValidationRule(
        value = "size(self.metadata.name) <= 63",
        message = "a volume's name can have at most 63 characters, because it is used as a label")
@ValidationRule(value = "has(self.spec)", message = "a volume needs a spec with a size, such as 10Gi")
@ValidationRule(
        value = Volume.NO_SHRINKING,
        fieldPath = ".spec.size",
        message = "a volume cannot shrink; copy its data to a smaller one instead")
@ValidationRule(
        value = Volume.RECOVERY_STAYS,
        fieldPath = ".spec.recover",
        message =
                "recover stays until the volume is back, or it would be made empty; try again then, or delete this Volume, which keeps the stores")
@AdditionalPrinterColumn(name = "Size", jsonPath = ".spec.size")
@AdditionalPrinterColumn(name = "Replicas", jsonPath = ".spec.replicas", type = INTEGER)
@AdditionalPrinterColumn(name = "In sync", jsonPath = ".status.inSync", type = INTEGER)
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Filled", jsonPath = ".status.filled")
@AdditionalPrinterColumn(name = "Primary", jsonPath = ".status.primary.node")
@AdditionalPrinterColumn(name = "Attached", jsonPath = ".status.attachment.node")
@AdditionalPrinterColumn(name = "Epoch", jsonPath = ".status.epoch", type = INTEGER, priority = 1)
@AdditionalPrinterColumn(name = "URI", jsonPath = ".status.attachment.uri", priority = 1)
@AdditionalPrinterColumn(name = "Age", jsonPath = ".metadata.creationTimestamp", type = DATE)
public final class Volume extends CustomResource<VolumeSpec, VolumeStatus> {
    private static final String SIZE =
            "(type(self.spec.size) == int ? quantity('0').add(int(self.spec.size)) : quantity(self.spec.size))";
    private static final String OLD_SIZE =
            "(type(oldSelf.spec.size) == int ? quantity('0').add(int(oldSelf.spec.size)) : quantity(oldSelf.spec.size))";

    /// A size that was never granted can be taken back. The granted one is rounded up to whole blocks.
    static final String NO_SHRINKING =
            "!has(self.spec) || !(type(self.spec.size) == int || isQuantity(self.spec.size)) || !"
                    + SIZE + ".isLessThan(" + OLD_SIZE
                    + ") || has(oldSelf.status) && has(oldSelf.status.authority) && ("
                    + "!has(oldSelf.status.authority.members) || size(oldSelf.status.authority.members) == 0 || "
                    + SIZE + ".isGreaterThan(quantity('-4096').add(oldSelf.status.authority.granted.sizeBytes)))";

    static final String RECOVERY_STAYS = "!has(self.spec) || has(self.spec.recover) || !has(oldSelf.spec.recover)"
            + " || has(oldSelf.status) && has(oldSelf.status.authority) && oldSelf.status.authority.granted.sizeBytes > 0";

    /// Absent until the operator has placed the volume.
    public Optional<Authority> authority() {
        return Optional.ofNullable(status)
                .flatMap(known -> known.toAuthority(getMetadata().getName()));
    }

    public Optional<String> id() {
        return Optional.ofNullable(status).map(VolumeStatus::authority).map(AuthorityDetails::volumeId);
    }

    /// The attachment in its authority.
    public Optional<VolumeStatus.Attachment> attachment() {
        return Optional.ofNullable(status).map(VolumeStatus::attachment);
    }

    /// Absent if the volume has never had a snapshot or a source.
    public Optional<LineageDetails> lineage() {
        return Optional.ofNullable(status).map(VolumeStatus::authority).map(AuthorityDetails::lineage);
    }

    public Optional<Position> filledAt() {
        return Optional.ofNullable(status).map(VolumeStatus::filledAt);
    }

    /// The volume is deleted, and only its snapshots are left. That is never taken back.
    public boolean discarded() {
        return lineage().filter(LineageDetails::discarded).isPresent();
    }

    /// The ID that `spec.recover` asks for.
    public Optional<String> soughtId() {
        return Optional.ofNullable(spec.recover()).map(VolumeSpec.Recover::volumeId);
    }

    /// It is to be taken from the stores, which have not given its authority back yet.
    public boolean recovering() {
        return authority()
                .map(Authority::placeholder)
                .orElseGet(() -> soughtId().isPresent());
    }

    public Optional<VolumeStatus.Holder> holder() {
        return Optional.ofNullable(status).map(VolumeStatus::holder);
    }

    /// The node that is to serve it. The holder's word counts first, since overwriting a spec leaves the status alone.
    public Optional<String> wantedNode() {
        return holder().map(VolumeStatus.Holder::node)
                .or(() -> Optional.ofNullable(spec.attachTo()).filter(node -> !node.isBlank()));
    }

    public boolean owns(Replica replica) {
        return id().equals(Optional.of(replica.getSpec().volumeId()));
    }

    /// Whether the authority lists a replica, live or retired.
    public boolean lists(String volumeId, String replica) {
        return authority()
                .filter(authority -> authority.volumeId().equals(volumeId) && authority.lists(replica))
                .isPresent();
    }

    /// A copy, since a watched object is shared. It keeps the resourceVersion.
    public Volume withStatus(VolumeStatus next) {
        var copy = new Volume();
        copy.setMetadata(getMetadata());
        copy.setSpec(spec);
        copy.setStatus(next);
        return copy;
    }

    public List<Condition> conditions() {
        return status == null ? List.of() : status.conditions();
    }

    /// Whether the operator waits for every node to say what it holds of this volume (A9).
    public boolean underSurvey() {
        return conditions().stream()
                .anyMatch(condition -> condition.reason().equals(Words.camelCase(Reason.AUTHORITY_BEHIND)));
    }

    /// The deletion has been granted, and is never taken back.
    public boolean released() {
        return status != null && status.released();
    }

    /// `namespace/name` of its claim.
    public Optional<String> claim() {
        return Optional.ofNullable(getMetadata().getAnnotations())
                .map(annotations -> annotations.get(Names.CLAIM_ANNOTATION))
                .or(() -> authority().map(authority -> authority.spec().claim()));
    }
}
