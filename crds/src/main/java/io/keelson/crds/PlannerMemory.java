package io.keelson.crds;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Ancestry;
import io.keelson.authority.Lists;
import io.keelson.authority.Memory;
import io.keelson.authority.Memory.Backoff;
import io.keelson.authority.Memory.Election;
import io.keelson.authority.SalvageOrder;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// [Memory] as the API server keeps it.
public record PlannerMemory(
        @Required @JsonPropertyDescription("How the present epoch began.")
        Election election,

        @Required @JsonPropertyDescription("The recent elections that complaints caused.")
        Backoff failovers,

        @Required @JsonPropertyDescription("The recent planned handovers.")
        Backoff handovers,

        @JsonPropertyDescription("A replica that spec.promote still names, although the attachment has changed since.")
        @Nullable
        String lapsedPromotion,

        @JsonPropertyDescription("A salvage request that was refused, and is still in the spec.") @Nullable
        SalvageOrder refusedSalvage,

        @JsonPropertyDescription("How many identities were generated. Each carries its number, so none comes twice.")
        long replicasNamed,

        @JsonPropertyDescription("A fingerprint of every identity that a person chose, so that none comes twice.")
        List<String> chosenNames,

        @JsonPropertyDescription(
                "Since when each member has been without an open store or a known node, in milliseconds since 1970.")
        Map<String, Long> troubleSinceMillis,

        @JsonPropertyDescription("The automatic replacements that have not been voters yet.")
        List<String> onTrial,

        @JsonInclude(JsonInclude.Include.NON_EMPTY)
        @JsonPropertyDescription(
                "The replicas that have followed their disk to another node, and not been in sync since.")
        List<String> moved,

        @JsonPropertyDescription(
                "A random stamp of 8 characters for each of the latest revisions, by which a restore of etcd is noticed.")
        String stamps,

        @JsonPropertyDescription("The latest epoch that had a primary.")
        long ledEpoch) {
    public PlannerMemory {
        chosenNames = Lists.orEmpty(chosenNames);
        troubleSinceMillis = requireNonNullElse(troubleSinceMillis, Map.of());
        onTrial = Lists.orEmpty(onTrial);
        moved = Lists.orEmpty(moved);
        stamps = requireNonNullElse(stamps, "");
    }

    static PlannerMemory of(Memory memory) {
        return new PlannerMemory(
                memory.election(),
                memory.failovers(),
                memory.handovers(),
                memory.lapsedPromotion(),
                memory.refusedSalvage(),
                memory.replicasNamed(),
                memory.chosenNames(),
                memory.troubleSinceMillis(),
                memory.onTrial(),
                memory.moved(),
                memory.ancestry().stamps(),
                memory.ancestry().ledEpoch());
    }

    Memory toMemory() {
        return new Memory(
                election,
                failovers,
                handovers,
                lapsedPromotion,
                refusedSalvage,
                replicasNamed,
                chosenNames,
                troubleSinceMillis,
                onTrial,
                moved,
                new Ancestry(stamps, ledEpoch));
    }
}
