package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Authority;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The part of an [Authority] that [VolumeStatus] does not show at its top level.
public record AuthorityDetails(
        @Required
        @JsonPropertyDescription(
                "The marker of this record's layout. Code that knows only older ones leaves the volume alone.")
        int format,

        @Required @JsonPropertyDescription("The random ID of the cluster.")
        String clusterId,

        @Required @JsonPropertyDescription("The random ID of the volume, which outlives metadata.uid.")
        String volumeId,

        @Required @JsonPropertyDescription("Rises with every change of the authority.")
        long revision,

        @Required @JsonPropertyDescription("The spec, as far as it has been granted.")
        Granted granted,

        @JsonPropertyDescription("The live replicas. Those that are not voters are learners.")
        List<Member> members,

        @JsonPropertyDescription("Rises each time that a proposed set of voters is ratified or refused.")
        long membershipVersion,

        @JsonPropertyDescription("The value in force, which rises only once there are that many voters.")
        int minReplicas,

        @JsonPropertyDescription("The version of the replication protocol in force. Frames below it are refused.")
        int protocolVersion,

        @Required @JsonPropertyDescription("What the operator remembers from one pass to the next.")
        PlannerMemory memory,

        @JsonPropertyDescription("The volume's snapshots and its source. Absent if it never had either.") @Nullable
        LineageDetails lineage) {
    public AuthorityDetails {
        members = Lists.orEmpty(members);
    }

    static AuthorityDetails of(Authority authority) {
        return new AuthorityDetails(
                authority.format(),
                authority.clusterId(),
                authority.volumeId(),
                authority.revision(),
                Granted.of(authority.spec()),
                authority.members().stream().map(Member::of).toList(),
                authority.membershipVersion(),
                authority.minReplicas(),
                authority.protocolVersion(),
                PlannerMemory.of(authority.memory()),
                LineageDetails.of(authority.lineage()));
    }

    public record Granted(
            @JsonPropertyDescription("The size in bytes.") long sizeBytes,

            @JsonPropertyDescription("The number of replicas.")
            int replicas,

            @JsonPropertyDescription("The minReplicas to work towards.")
            int minReplicas,

            @JsonPropertyDescription("The namespace and name of the claim that is bound to the volume.") @Nullable
            String claim,

            @JsonPropertyDescription(
                    "As JSON, what else the stores keep for a recovery: the selectors, and the PersistentVolume's class, mode and filesystem.")
            @Nullable
            String setup) {
        static Granted of(Authority.Spec spec) {
            return new Granted(spec.sizeBytes(), spec.replicas(), spec.minReplicas(), spec.claim(), spec.setup());
        }

        Authority.Spec toSpec() {
            return new Authority.Spec(sizeBytes, replicas, minReplicas, claim, setup);
        }
    }

    public record Member(
            @Required @JsonPropertyDescription("Its identity.")
            String replica,

            @Required @JsonPropertyDescription("Its node.") String node,

            @Required @JsonPropertyDescription("The ID of the disk that holds its store.")
            String disk,

            @JsonPropertyDescription("The random ID of its store, recorded before the store is used.") @Nullable
            String storeId,

            @JsonPropertyDescription("It is retired as soon as it is no voter.")
            boolean leaving,

            @JsonPropertyDescription("The learner that takes its place.") @Nullable
            String replacement) {
        static Member of(Authority.Member from) {
            return new Member(
                    from.replica(), from.node(), from.disk(), from.storeId(), from.leaving(), from.replacement());
        }

        Authority.Member toMember() {
            return new Authority.Member(replica, node, disk, storeId, leaving, replacement);
        }
    }
}
