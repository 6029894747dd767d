package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Lists;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The part of a StorageNode's status that the operator writes.
public record Maintenance(
        @JsonPropertyDescription("Present while spec.use evacuates the node or a disk, or a drain moves replicas.")
        @Nullable
        Evacuation evacuation,

        @JsonPropertyDescription("Present from the start of a drain until the node is uncordoned.") @Nullable
        Drain drain,

        @JsonPropertyDescription("Present while the replicas of a new agent's pod are not in sync yet.") @Nullable
        Upgrade upgrade) {
    public static final Maintenance NONE = new Maintenance(null, null, null);

    public record Evacuation(
            @Required @JsonPropertyDescription("Blocked: no replica that is left can be moved now.")
            EvacuationPhase phase,

            @Required @JsonPropertyDescription("How far it is, and what is in the way.")
            String message,

            @JsonPropertyDescription("How many replicas have not been moved yet.")
            int remaining,

            @JsonPropertyDescription("The replicas whose turn it is.")
            List<String> moving,

            @JsonPropertyDescription("The metadata.generation that this answers.")
            long observedGeneration) {
        public Evacuation {
            moving = Lists.orEmpty(moving);
        }
    }

    public enum EvacuationPhase {
        Moving,
        Blocked,
        Done
    }

    public record Drain(
            @Required
            @JsonPropertyDescription(
                    "Held: a volume would have no quorum without this node. Allowed: the drain has passed.")
            DrainPhase phase,

            @Required @JsonPropertyDescription("The cause and the next step.")
            String message,

            @JsonPropertyDescription("The pod whose eviction the drain waits for.") @Nullable
            String guard,

            @JsonPropertyDescription("The replicas that are moved off the node before the drain passes.")
            List<String> displaced) {
        public Drain {
            displaced = Lists.orEmpty(displaced);
        }
    }

    public enum DrainPhase {
        HandingOver,
        Held,
        Allowed
    }

    public record Upgrade(
            @Required @JsonPropertyDescription("Stuck: a replica is not even being filled.")
            UpgradePhase phase,

            @Required @JsonPropertyDescription("The cause and the next step.")
            String message) {}

    public enum UpgradePhase {
        Syncing,
        Stuck
    }

    /// All that there is to say, for a person.
    public List<String> notes() {
        return Stream.of(
                        Stream.ofNullable(evacuation).map(each -> "Evacuation: " + each.message()),
                        Stream.ofNullable(drain).map(each -> "Drain: " + each.message()),
                        Stream.ofNullable(upgrade).map(Upgrade::message))
                .flatMap(notes -> notes)
                .toList();
    }

    public boolean needsAttention() {
        return (evacuation != null && evacuation.phase() == EvacuationPhase.Blocked)
                || (drain != null && drain.phase() == DrainPhase.Held)
                || (upgrade != null && upgrade.phase() == UpgradePhase.Stuck);
    }

    public List<String> displaced() {
        return drain == null ? List.of() : drain.displaced();
    }

    public List<String> moving() {
        return evacuation == null ? List.of() : evacuation.moving();
    }
}
