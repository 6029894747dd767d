package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Authority;
import io.keelson.authority.Lists;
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
        Authority.Spec granted,

        @JsonPropertyDescription("The live replicas. Those that are not voters are learners.")
        List<Authority.Member> members,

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
                authority.spec(),
                authority.members(),
                authority.membershipVersion(),
                authority.minReplicas(),
                authority.protocolVersion(),
                PlannerMemory.of(authority.memory()),
                LineageDetails.of(authority.lineage()));
    }
}
