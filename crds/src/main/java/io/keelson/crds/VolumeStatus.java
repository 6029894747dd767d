package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonClassDescription;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.Lists;
import io.keelson.authority.Position;
import io.keelson.authority.plan.Plan;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

@JsonClassDescription("The volume's authority, and its state. Only the operator writes it.")
public record VolumeStatus(
        @Required
        @JsonPropertyDescription(
                "Healthy: every replica is in sync. Degraded: it serves with fewer, or a pod's mount has failed. Unavailable: I/O waits. Pending: it is being made.")
        Phase phase,

        @JsonPropertyDescription("How many replicas are in sync.")
        int inSync,

        @JsonPropertyDescription("How much of its source the volume holds, such as 40%, until it holds all.") @Nullable
        String filled,

        @JsonPropertyDescription("A replica whose log reaches this holds all of the source. No other can be salvaged.")
        @Nullable
        Position filledAt,

        @JsonPropertyDescription("The metadata.generation that this status answers.")
        long observedGeneration,

        @JsonPropertyDescription(
                "Rises with every failover, handover and new attachment. Replicas refuse writes of older epochs.")
        long epoch,

        @JsonPropertyDescription("The replica that orders writes. Absent during an election.") @Nullable
        Primary primary,

        @JsonPropertyDescription("The replicas that count in quorums.")
        List<String> voters,

        @JsonPropertyDescription("Where the volume is served.") @Nullable
        Attachment attachment,

        @JsonPropertyDescription(
                "The VolumeAttachment that has the volume. Until that is deleted, it decides the node, whatever is written to spec.attachTo.")
        @Nullable
        Holder holder,

        @JsonPropertyDescription(
                "The replicas that never count again. Each is listed for as long as its Replica exists.")
        List<Retirement> retired,

        @JsonPropertyDescription(
                "Ready: I/O can be served. Placed: every replica has a node and space. Attached: it is served where attachTo asks. Accepted: no request is refused or held back. Mounted: there, and false, while a pod's mount has failed.")
        List<Condition> conditions,

        @JsonPropertyDescription("The volume's deletion has been granted, and its stores are being removed.")
        boolean released,

        @JsonPropertyDescription(
                "The rest of the authority, which the agents act on. Absent until the volume is placed.")
        @Nullable
        AuthorityDetails authority,

        @JsonPropertyDescription(
                "The last scrub, and the one under way. A new value of the annotation keelson.io/verify asks for one.")
        @Nullable
        Scrub scrub) {
    public VolumeStatus {
        voters = Lists.orEmpty(voters);
        retired = Lists.orEmpty(retired);
        conditions = Lists.orEmpty(conditions);
    }

    /// @param uri of the plan's attachment, if that is to be shown
    public static VolumeStatus of(Plan plan, long generation, List<Condition> conditions, @Nullable String uri) {
        Phase planned = Words.same(plan.phase(), Phase.class);
        boolean mountFailed =
                Condition.find(conditions, DeviceFailure.CONDITION).isPresent();
        Phase phase = planned == Phase.Healthy && mountFailed ? Phase.Degraded : planned;
        Optional<Authority> authority = Optional.ofNullable(plan.authority());
        Authority.Attachment made = authority.map(Authority::attachment).orElse(null);
        return new VolumeStatus(
                phase,
                Collections.frequency(plan.replicas().values(), Plan.ReplicaPhase.IN_SYNC),
                null,
                null,
                generation,
                authority.map(Authority::epoch).orElse(0L),
                authority.map(Authority::primary).orElse(null),
                authority.map(Authority::voters).orElse(List.of()),
                made == null ? null : new Attachment(made.id(), made.node(), made.incarnation(), uri),
                null,
                authority.map(Authority::retired).orElse(List.of()),
                conditions,
                plan.released(),
                authority.map(AuthorityDetails::of).orElse(null),
                null);
    }

    /// Adds what [#of] leaves out.
    public VolumeStatus with(
            @Nullable String percent, @Nullable Position position, @Nullable Scrub latest, @Nullable Holder heldBy) {
        return new VolumeStatus(
                phase,
                inSync,
                percent,
                position,
                observedGeneration,
                epoch,
                primary,
                voters,
                attachment,
                heldBy,
                retired,
                conditions,
                released,
                authority,
                latest);
    }

    Optional<Authority> toAuthority(String volumeName) {
        if (authority == null) {
            return Optional.empty();
        }
        return Optional.of(new Authority(
                authority.format(),
                authority.clusterId(),
                authority.volumeId(),
                volumeName,
                authority.revision(),
                authority.granted(),
                epoch,
                primary,
                authority.members(),
                voters,
                authority.membershipVersion(),
                authority.minReplicas(),
                attachment == null
                        ? null
                        : new Authority.Attachment(attachment.id(), attachment.node(), attachment.incarnation()),
                retired,
                authority.protocolVersion(),
                authority.memory().toMemory(),
                LineageDetails.toLineage(authority.lineage())));
    }

    public enum Phase {
        Pending,
        Healthy,
        Degraded,
        Unavailable
    }

    public record Attachment(
            @Required @JsonPropertyDescription("New for each attachment.")
            String id,

            @Required @JsonPropertyDescription("The node that serves the volume.")
            String node,

            @JsonPropertyDescription("The one run of the attachment that may do I/O.") @Nullable
            String incarnation,

            @JsonPropertyDescription(
                    "Where NBD clients on that node connect. It appears once the volume serves, and stays the same across restarts of the agent.")
            @Nullable
            String uri) {}

    public record Holder(
            @Required @JsonPropertyDescription("Its name.") String name,
            @Required @JsonPropertyDescription("Its UID.") String uid,
            @Required @JsonPropertyDescription("Its node.") String node) {
        public static Holder of(VolumeAttachment attachment) {
            var metadata = attachment.getMetadata();
            String node = attachment.getSpec().getNodeName();
            return new Holder(metadata.getName(), metadata.getUid(), node);
        }

        /// The value of [Names#HOLDER_ANNOTATION].
        public String mark() {
            return name + "/" + uid;
        }
    }
}
