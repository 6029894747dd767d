package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Lineage;
import io.keelson.authority.Lineage.Grant;
import io.keelson.authority.Lineage.Origin;
import io.keelson.authority.Lists;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A [Lineage] as the API server keeps it.
public record LineageDetails(
        @JsonPropertyDescription("The highest number that a snapshot was given.")
        long lastNumber,

        @JsonPropertyDescription("The snapshots, oldest first.")
        List<Entry> snapshots,

        @JsonPropertyDescription("The new volumes and exports that may read a snapshot, which stays meanwhile.")
        List<Grant> grants,

        @JsonPropertyDescription("The snapshot that this volume is filled from.") @Nullable
        Origin origin,

        @JsonPropertyDescription("The volume is deleted and stays only for its snapshots. Its live data is freed.")
        boolean discarded) {
    public LineageDetails {
        snapshots = Lists.orEmpty(snapshots);
        grants = Lists.orEmpty(grants);
    }

    static @Nullable LineageDetails of(Lineage lineage) {
        return lineage.equals(Lineage.NONE)
                ? null
                : new LineageDetails(
                        lineage.lastNumber(),
                        lineage.snapshots().stream().map(Entry::of).toList(),
                        lineage.grants(),
                        lineage.origin(),
                        lineage.discarded());
    }

    static Lineage toLineage(@Nullable LineageDetails details) {
        return details == null
                ? Lineage.NONE
                : new Lineage(
                        details.lastNumber,
                        details.snapshots.stream().map(Entry::toSnapshot).toList(),
                        details.grants,
                        details.origin,
                        details.discarded);
    }

    public enum Stage {
        Flushing,
        Wanted,
        Taken,
        Dropping
    }

    public record Entry(
            @JsonPropertyDescription("Its number, which is never given twice.")
            long number,

            @Required @JsonPropertyDescription("The name of its Snapshot; if it is hidden, the ID of its reader.")
            String name,

            @JsonPropertyDescription("It has no Snapshot, and lasts only while a clone or an export reads it.")
            boolean hidden,

            @Required @JsonPropertyDescription("Wanted and Dropping are orders to the primary.")
            Stage state,

            @JsonPropertyDescription("When it was taken, or else asked for, in milliseconds since 1970.")
            long timeMillis,

            @JsonPropertyDescription("The volume's size when it was taken.")
            long sizeBytes,

            @JsonPropertyDescription("The epoch in which it was seen to be taken.")
            long epoch) {
        static Entry of(Lineage.Snapshot entry) {
            return new Entry(
                    entry.number(),
                    entry.name(),
                    entry.hidden(),
                    Words.same(entry.state(), Stage.class),
                    entry.timeMillis(),
                    entry.sizeBytes(),
                    entry.epoch());
        }

        Lineage.Snapshot toSnapshot() {
            return new Lineage.Snapshot(
                    number, name, hidden, Words.same(state, Lineage.State.class), timeMillis, sizeBytes, epoch);
        }
    }
}
