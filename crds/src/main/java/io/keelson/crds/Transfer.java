package io.keelson.crds;

import static io.fabric8.crd.generator.annotation.AdditionalPrinterColumn.Type.DATE;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import org.jspecify.annotations.Nullable;

@Group(Names.GROUP)
@Version(Names.VERSION)
@ShortNames("ktransfer")
@Categories(Names.CATEGORY)
@JsonClassDescription(
        "Lets one key import into one new volume, or export one view of a volume. kubectl keelson makes and renews it, and deleting it ends the transfer. Whoever may create one can read any volume.")
@ValidationRule(value = "has(self.spec)", message = "a transfer needs a spec with a volume, a key and a direction")
@AdditionalPrinterColumn(name = "Volume", jsonPath = ".spec.grant.volume")
@AdditionalPrinterColumn(name = "Direction", jsonPath = ".spec.grant.direction")
@AdditionalPrinterColumn(name = "Snapshot", jsonPath = ".spec.grant.snapshot")
@AdditionalPrinterColumn(name = "Replica", jsonPath = ".spec.grant.replica")
@AdditionalPrinterColumn(name = "Age", jsonPath = ".metadata.creationTimestamp", type = DATE)
@JsonIgnoreProperties("status")
public final class Transfer extends CustomResource<Transfer.Spec, Void> {
    private static final int USUAL_TIMEOUT_SECONDS = 60;

    public static Transfer of(String name, Grant grant) {
        var transfer = new Transfer();
        transfer.setMetadata(Names.metadata(name, grant.volume()).build());
        transfer.setSpec(new Spec(grant, 0, USUAL_TIMEOUT_SECONDS));
        return transfer;
    }

    public Grant grant() {
        return spec.grant();
    }

    @JsonClassDescription("What is granted, and for how long.")
    @ValidationRule(
            value = "self.grant == oldSelf.grant",
            fieldPath = ".grant",
            message = "a grant cannot change; make another transfer")
    public record Spec(
            @Required @JsonPropertyDescription("Who may do what.")
            Grant grant,

            @JsonPropertyDescription("Its holder raises this every few seconds, to show that it is alive.")
            long renewals,

            @Default("" + USUAL_TIMEOUT_SECONDS)
            @Min(1)
            @Max(3600)
            @JsonPropertyDescription("The operator deletes a transfer that is not renewed for this long.")
            int timeoutSeconds) {}

    public enum Direction {
        Import,
        Export
    }

    @ValidationRule(
            value = "self.volume.matches('" + Names.OBJECT_NAME + "')",
            fieldPath = ".volume",
            message = "give the name of a Volume, as kubectl get kvol lists it")
    @ValidationRule(
            value = "self.key.matches('^sha256:[0-9a-f]{64}$')",
            fieldPath = ".key",
            message = "a key is sha256: and 64 hex digits")
    @ValidationRule(
            value = "has(self.volumeId) == (self.direction == 'Export')",
            message = "an export needs volumeId, and an import has none")
    @ValidationRule(
            value = "!(has(self.snapshot) && has(self.replica))",
            message = "give snapshot or replica, and not both")
    public record Grant(
            @Required @Size(max = 71) @JsonPropertyDescription("The fingerprint of the key that may connect.")
            String key,

            @Required @JsonPropertyDescription("An import fills a volume whose source is this transfer.")
            Direction direction,

            @Required @Size(max = 63) @JsonPropertyDescription("The name of the volume.")
            String volume,

            @Size(max = 63) @JsonPropertyDescription("The ID of the volume to export.") @Nullable
            String volumeId,

            @Size(max = Names.MAX_NAME_LENGTH)
            @JsonPropertyDescription("The Snapshot to export. With neither this nor replica, a hidden one is taken.")
            @Nullable
            String snapshot,

            @Size(max = Names.MAX_NAME_LENGTH) @JsonPropertyDescription("The retired Replica to export.") @Nullable
            String replica,

            @JsonPropertyDescription("Includes the records that the replica does not know to be committed.")
            boolean includeUncommitted) {}
}
