package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Quantity;
import io.keelson.authority.PlacementRules;
import io.keelson.authority.SalvageOrder;
import java.math.RoundingMode;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

@JsonClassDescription("What is asked of the volume.")
@ValidationRule(
        value = "!has(self.minReplicas) || self.minReplicas <= self.replicas",
        fieldPath = ".minReplicas",
        message = "minReplicas cannot be above replicas: no write could ever be acknowledged")
@ValidationRule(
        value = "!has(self.minReplicas) || self.minReplicas >= 1",
        fieldPath = ".minReplicas",
        message = "minReplicas must be at least 1; leave it out for the default")
@ValidationRule(
        value = "self.replicas >= 1 && self.replicas <= 7",
        fieldPath = ".replicas",
        message = "a volume has from 1 to 7 replicas")
@ValidationRule(
        value = VolumeSpec.WELL_FORMED,
        fieldPath = ".size",
        message =
                "write the size as bytes, or with one of k, M, G, T, Ki, Mi, Gi and Ti, such as 500M or 1.5Gi; case matters (m would be a thousandth of a byte), and there is no B or space")
@ValidationRule(
        value = "!(" + VolumeSpec.WELL_FORMED + ") || " + VolumeSpec.SIZE + ".isGreaterThan(quantity('0'))",
        fieldPath = ".size",
        message = "the size must be greater than zero")
@ValidationRule(
        value = "!(" + VolumeSpec.WELL_FORMED + ") || !" + VolumeSpec.SIZE + ".isGreaterThan(quantity('16Ti'))",
        fieldPath = ".size",
        message = "the size can be at most 16Ti")
@ValidationRule(
        value = "has(self.source) == has(oldSelf.source) && (!has(self.source) || self.source == oldSelf.source)",
        fieldPath = ".source",
        message = "a volume's source cannot change; make a new volume from the other source")
public record VolumeSpec(
        @Required
        @JsonPropertyDescription(
                "The size, such as 10Gi or 500M, rounded up to whole 4 KiB blocks; at most 16Ti. It can grow and cannot shrink. Space is taken only as it is written.")
        Quantity size,

        @Default("3") @JsonPropertyDescription("How many copies to keep, each on its own node: from 1 to 7.")
        int replicas,

        @JsonPropertyDescription(
                "How many replicas must hold a write before it is acknowledged; a majority of the voters always must. The default is half of replicas, rounded up.")
        @Nullable
        Integer minReplicas,

        @JsonPropertyDescription("Where new replicas go. Those that exist are not moved.") @Nullable
        PlacementRules placement,

        @JsonPropertyDescription(
                "The node that serves the volume over NBD. It need not hold a replica. Changing it fences the earlier node.")
        @Nullable
        String attachTo,

        @JsonPropertyDescription("The replica that should be primary. The request lapses when the attachment changes.")
        @Nullable
        String promote,

        @JsonPropertyDescription(
                "Revives an Unavailable volume from one replica and retires the others. Writes that this replica missed are lost.")
        @Nullable
        SalvageOrder salvage,

        @JsonPropertyDescription(
                "The data that a new volume starts with. It is not served until it holds all of that, and is independent afterwards.")
        @Nullable
        Source source,

        @JsonPropertyDescription(
                "Takes the volume from the stores of one that the API server has lost. Such a Volume is never made empty.")
        @Nullable
        Recover recover) {
    static final String WELL_FORMED =
            "type(self.size) == int || self.size.matches('^-?[0-9]*[.]?[0-9]+([kMGTP]|[KMGTP]i)?$')";
    static final String SIZE = "(type(self.size) == int ? quantity('0').add(int(self.size)) : quantity(self.size))";

    /// A salvage that was meant for an earlier loss must not fire again.
    public VolumeSpec recovering(String volumeId) {
        return new VolumeSpec(
                size, replicas, minReplicas, placement, attachTo, promote, null, source, new Recover(volumeId));
    }

    public VolumeSpec attachedTo(String node) {
        return new VolumeSpec(size, replicas, minReplicas, placement, node, promote, salvage, source, recover);
    }

    public long sizeBytes() {
        return size.getNumericalAmount().setScale(0, RoundingMode.CEILING).longValueExact();
    }

    public PlacementRules placementRules() {
        return Objects.requireNonNullElse(placement, PlacementRules.ANYWHERE);
    }

    @ValidationRule(
            value =
                    "has(self.transfer) ? !has(self.snapshot) && !has(self.volume) : has(self.snapshot) != has(self.volume)",
            message = "give either snapshot or volume, or leave the source to kubectl keelson import")
    @ValidationRule(
            value = "!has(self.transfer) || self.transfer.matches('" + Names.OBJECT_NAME + "')",
            fieldPath = ".transfer",
            message = "give the name of a Transfer, as kubectl get ktransfer lists it")
    @ValidationRule(
            value = "!has(self.snapshot) || self.snapshot.matches('" + Names.OBJECT_NAME + "')",
            fieldPath = ".snapshot",
            message = "give the name of a Snapshot, as kubectl get ksnap lists it")
    @ValidationRule(
            value = "!has(self.volume) || self.volume.matches('" + Names.OBJECT_NAME + "')",
            fieldPath = ".volume",
            message = "give the name of a Volume, as kubectl get kvol lists it")
    public record Source(
            @Size(max = Names.MAX_NAME_LENGTH) @JsonPropertyDescription("The Snapshot to restore.") @Nullable
            String snapshot,

            @Size(max = Names.MAX_NAME_LENGTH)
            @JsonPropertyDescription("The Volume to clone, as it is at that moment.")
            @Nullable
            String volume,

            @Size(max = Names.MAX_NAME_LENGTH)
            @JsonPropertyDescription("The Transfer that imports an image. kubectl keelson import sets it.")
            @Nullable
            String transfer) {
        /// That of the snapshot or volume.
        public String name() {
            return Objects.requireNonNullElse(snapshot, volume);
        }
    }

    public record Recover(
            @Required
            @Size(max = 64)
            @JsonPropertyDescription("The ID of the lost volume, as status.heldVolumes of a StorageNode shows it.")
            String volumeId) {}
}
