package io.keelson.crds;

import static io.fabric8.crd.generator.annotation.AdditionalPrinterColumn.Type.DATE;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.keelson.authority.Authority;
import io.keelson.authority.ReplicaReport;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

@Group(Names.GROUP)
@Version(Names.VERSION)
@ShortNames("krep")
@Categories(Names.CATEGORY)
@JsonClassDescription(
        "One copy of a volume, made by the operator. Its name is its identity. Deleting a live one replaces it first; deleting a retired one removes its store.")
@AdditionalPrinterColumn(name = "Volume", jsonPath = ".spec.volume")
@AdditionalPrinterColumn(name = "Node", jsonPath = ".spec.node")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Kept", jsonPath = ".status.kept")
@AdditionalPrinterColumn(name = "Message", jsonPath = ".status.message", priority = 1)
@AdditionalPrinterColumn(name = "Age", jsonPath = ".metadata.creationTimestamp", type = DATE)
public final class Replica extends CustomResource<Replica.Spec, Replica.Status> {
    /// It has no owner reference: only a recorded order deletes data.
    public static Replica of(Authority authority, Authority.Member member) {
        return of(authority, member.replica(), member.node());
    }

    public static Replica of(Authority authority, String name, String node) {
        var replica = new Replica();
        replica.setMetadata(Names.metadata(name, authority.volumeName(), node)
                .withFinalizers(Names.FINALIZER)
                .build());
        replica.setSpec(new Spec(authority.volumeName(), authority.volumeId(), node, false, null));
        return replica;
    }

    /// Those that it must have.
    public Map<String, String> labels() {
        return Names.metadata(getMetadata().getName(), spec.volume(), spec.node())
                .getLabels();
    }

    public Status statusOrEmpty() {
        return status != null ? status : new Status(null, null, null, null, null, false, false, null);
    }

    public Optional<ReplicaReport> report() {
        return Optional.ofNullable(statusOrEmpty().report())
                .map(report -> report.toReport(spec.volumeId(), getMetadata().getName()));
    }

    public boolean deletionOrdered() {
        return statusOrEmpty().deleteStore();
    }

    @JsonClassDescription("Where the replica is, and the request to replace it.")
    @ValidationRule(
            value = "self.volume == oldSelf.volume && self.volumeId == oldSelf.volumeId",
            message = "a replica cannot change its volume")
    @ValidationRule(
            value = "self.node == oldSelf.node",
            fieldPath = ".node",
            message = "a replica cannot move; set replace to true, and name the new node in replacement.node")
    @ValidationRule(
            value = "self.replace || !has(self.replacement) || oldSelf.replace",
            fieldPath = ".replacement",
            message = "replacement has no effect by itself; set replace to true as well")
    public record Spec(
            @Required @JsonPropertyDescription("The name of the volume.")
            String volume,

            @Required @JsonPropertyDescription("The ID of the volume.")
            String volumeId,

            @Required @JsonPropertyDescription("The node that holds the store.")
            String node,

            @Default("false")
            @JsonPropertyDescription("Moves the data to a new replica and retires this one, whose store is kept.")
            boolean replace,

            @JsonPropertyDescription("Choices for the new replica. The operator makes those that are left out.")
            @Nullable
            Replacement replacement) {}

    @ValidationRule(
            value = "!has(self.name) || self.name.matches('" + Names.OBJECT_NAME + "')",
            fieldPath = ".name",
            message =
                    "an identity is the name of a Replica: lower-case letters, digits, '-' and '.', with a letter or digit at each end")
    public record Replacement(
            @Size(max = Names.MAX_NAME_LENGTH)
            @JsonPropertyDescription("Its identity, which this volume must never have used.")
            @Nullable
            String name,

            @JsonPropertyDescription("Its node.") @Nullable String node) {}

    @JsonClassDescription("The agent writes path, report, storeDeleted and scrub; the operator writes the rest.")
    public record Status(
            @JsonPropertyDescription("Where the replica stands.") @Nullable
            Phase phase,

            @JsonPropertyDescription("What is wrong, or why a request is not carried out.") @Nullable
            String message,

            @JsonPropertyDescription("The disk space that a retired replica's store holds.") @Nullable
            String kept,

            @JsonPropertyDescription("The store's directory on its node.") @Nullable
            String path,

            @JsonPropertyDescription("The facts that the agent last stated.") @Nullable
            StoreReport report,

            @JsonPropertyDescription("The order to delete the store. Nothing else makes an agent do that.")
            boolean deleteStore,

            @JsonPropertyDescription("The agent has carried out that order.")
            boolean storeDeleted,

            @JsonPropertyDescription("The volume's scrubs, as this replica last stated them while it was the primary.")
            @Nullable
            Scrub scrub) {}

    public enum Phase {
        Pending,
        InSync,
        CatchingUp,
        Rebuilding,
        Unreachable,
        Failed,
        Retired
    }
}
