package io.keelson.crds;

import static io.fabric8.crd.generator.annotation.AdditionalPrinterColumn.Type.DATE;
import static io.fabric8.crd.generator.annotation.AdditionalPrinterColumn.Type.INTEGER;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Categories;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import org.jspecify.annotations.Nullable;

@Group(Names.GROUP)
@Version(Names.VERSION)
@ShortNames("kses")
@Categories(Names.CATEGORY)
@JsonClassDescription(
        "One catch-up or rebuild of a replica, recorded by the primary. Delete a running one to cancel it.")
@AdditionalPrinterColumn(name = "Replica", jsonPath = ".spec.replica")
@AdditionalPrinterColumn(name = "Kind", jsonPath = ".spec.kind")
@AdditionalPrinterColumn(name = "Base", jsonPath = ".spec.baseKind")
@AdditionalPrinterColumn(name = "Phase", jsonPath = ".status.phase")
@AdditionalPrinterColumn(name = "Percent", jsonPath = ".status.percent", type = INTEGER)
@AdditionalPrinterColumn(name = "Rate", jsonPath = ".status.rate")
@AdditionalPrinterColumn(name = "Time left", jsonPath = ".status.timeLeft")
@AdditionalPrinterColumn(name = "Age", jsonPath = ".metadata.creationTimestamp", type = DATE)
public final class Session extends CustomResource<Session.Spec, Session.Status> {
    /// @param node the primary's
    public static Session of(Spec spec, String node) {
        var session = new Session();
        String id = spec.volumeId().replace("-", "");
        String name = "%s-%.6s-%d-%s".formatted(spec.volume(), id, spec.epoch(), Long.toUnsignedString(spec.session()));
        session.setMetadata(Names.metadata(name, spec.volume(), node).build());
        session.setSpec(spec);
        return session;
    }

    public boolean ended() {
        return status != null && status.phase().ended();
    }

    @JsonClassDescription("The contract between the primary and the replica.")
    @ValidationRule(
            value = "self == oldSelf",
            message = "a session's contract cannot be changed; delete the Session to cancel it")
    public record Spec(
            @Required @JsonPropertyDescription("The name of the volume.")
            String volume,

            @Required @JsonPropertyDescription("The ID of the volume.")
            String volumeId,

            @Required @JsonPropertyDescription("The replica that is brought up to date.")
            String replica,

            @Required @JsonPropertyDescription("Catchup replays the log. Rebuild sends a base as well.")
            Kind kind,

            @JsonPropertyDescription(
                    "What the base of a rebuild holds: every block, a snapshot, or the blocks that changed.")
            @Nullable
            BaseKind baseKind,

            @Required @JsonPropertyDescription("The epoch of the primary that runs the session.")
            long epoch,

            @Required @JsonPropertyDescription("The number of the session within its epoch.")
            long session,

            @JsonPropertyDescription("The log position that the session starts from.")
            long baseLsn,

            @JsonPropertyDescription("The log position that the replica must reach.")
            long targetLsn,

            @JsonPropertyDescription("How long the session may go without progress.")
            long deadlineSeconds) {}

    @JsonClassDescription("The progress, updated at most once a second.")
    public record Status(
            @Required @JsonPropertyDescription("Where the session stands.")
            Phase phase,

            @JsonPropertyDescription("Why the session failed.") @Nullable
            String message,

            @JsonPropertyDescription("The last log position that the replica has applied.")
            long appliedLsn,

            @JsonPropertyDescription("The base is in place for all 4 KiB blocks below this one.")
            long baseProgress,

            @JsonPropertyDescription("The log position at completion; 0 until then.")
            long achievedLsn,

            @JsonPropertyDescription("The data sent so far: of the base, or for a catch-up of the replayed records.")
            long bytesSent,

            @JsonPropertyDescription("What bytesSent will reach.")
            long bytesTotal,

            @JsonPropertyDescription("bytesSent as a share of bytesTotal.")
            int percent,

            @JsonPropertyDescription("The average speed so far.") @Nullable
            String rate,

            @JsonPropertyDescription("The time to completion at that speed.") @Nullable
            String timeLeft) {}

    public enum Kind {
        Catchup,
        Rebuild
    }

    public enum BaseKind {
        FullCopy,
        Snapshot,
        Delta
    }

    public enum Phase {
        Accepted,
        Running,
        Completed,
        Failed;

        public boolean ended() {
            return this == Completed || this == Failed;
        }
    }
}
