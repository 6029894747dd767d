package io.keelson.crds;

import static io.fabric8.crd.generator.annotation.AdditionalPrinterColumn.Type.DATE;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.keelson.authority.Lists;
import io.keelson.authority.snapshot.SnapshotReadiness;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

@Group(Names.GROUP)
@Version(Names.VERSION)
@ShortNames("ksnap")
@Categories(Names.CATEGORY)
@JsonClassDescription(
        "A volume's data at one moment, kept on each of its replicas. It stays until it is deleted itself, even if the volume is.")
@ValidationRule(value = "has(self.spec)", message = "a snapshot needs a spec that names its volume")
@AdditionalPrinterColumn(name = "Volume", jsonPath = ".spec.volume")
@AdditionalPrinterColumn(name = "Ready", jsonPath = ".status.conditions[0].status")
@AdditionalPrinterColumn(name = "Taken", jsonPath = ".status.takenAt")
@AdditionalPrinterColumn(name = "Size", jsonPath = ".status.size")
@AdditionalPrinterColumn(name = "Frees", jsonPath = ".status.frees")
@AdditionalPrinterColumn(name = "Message", jsonPath = ".status.conditions[0].message", priority = 1)
@AdditionalPrinterColumn(name = "Age", jsonPath = ".metadata.creationTimestamp", type = DATE)
public final class Snapshot extends CustomResource<Snapshot.Spec, Snapshot.Status> {
    /// It has no owner reference: only a recorded order deletes data.
    public static Snapshot of(String name, String volume) {
        var snapshot = new Snapshot();
        snapshot.setMetadata(
                Names.metadata(name, volume).withFinalizers(Names.FINALIZER).build());
        snapshot.setSpec(new Spec(volume));
        return snapshot;
    }

    public Status statusOrEmpty() {
        return status != null ? status : new Status(null, 0, null, 0, null, 0, null, List.of());
    }

    public SnapshotReadiness.Subject subject() {
        Status known = statusOrEmpty();
        return new SnapshotReadiness.Subject(getMetadata().getName(), spec.volume(), known.volumeId(), known.number());
    }

    /// Absent until the operator has looked at it.
    public Optional<Condition> readiness() {
        return Condition.find(statusOrEmpty().conditions(), Condition.READY);
    }

    public boolean ready() {
        return readiness().filter(Condition::holds).isPresent();
    }

    @JsonClassDescription("What to take a snapshot of.")
    @ValidationRule(
            value = "self.volume == oldSelf.volume",
            fieldPath = ".volume",
            message = "a snapshot cannot change its volume; make another one")
    @ValidationRule(
            value = "self.volume.matches('" + Names.OBJECT_NAME + "')",
            fieldPath = ".volume",
            message = "give the name of a Volume, as kubectl get kvol lists it")
    public record Spec(
            @Required @Size(max = 63) @JsonPropertyDescription("The name of the volume.")
            String volume) {}

    @JsonClassDescription("Only the operator writes it.")
    public record Status(
            @JsonPropertyDescription("The ID of the volume, once that lists the snapshot.") @Nullable
            String volumeId,

            @JsonPropertyDescription("Its number in that volume. A later snapshot of the same name has another.")
            long number,

            @JsonPropertyDescription("When it was taken.") @Nullable
            String takenAt,

            @JsonPropertyDescription("The volume's size at that time, which is the least that a restore needs.")
            long sizeBytes,

            @JsonPropertyDescription("The same, rounded for a person.") @Nullable
            String size,

            @JsonPropertyDescription(
                    "The space that deleting it would free on each replica: what neither the volume nor another snapshot shares.")
            long freesBytes,

            @JsonPropertyDescription("The same, rounded for a person.") @Nullable
            String frees,

            @JsonPropertyDescription("Ready: it is committed, and can be restored.")
            List<Condition> conditions) {
        public Status {
            conditions = Lists.orEmpty(conditions);
        }
    }
}
