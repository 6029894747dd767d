package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Lineage;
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
        Lineage.Origin origin = lineage.origin();
        return lineage.equals(Lineage.NONE)
                ? null
                : new LineageDetails(
                        lineage.lastNumber(),
                        lineage.snapshots().stream().map(Entry::of).toList(),
                        lineage.grants().stream().map(Grant::of).toList(),
                        origin == null ? null : Origin.of(origin),
                        lineage.discarded());
    }

    static Lineage toLineage(@Nullable LineageDetails details) {
        return details == null
                ? Lineage.NONE
                : new Lineage(
                        details.lastNumber,
                        details.snapshots.stream().map(Entry::toSnapshot).toList(),
                        details.grants.stream().map(Grant::toGrant).toList(),
                        details.origin == null ? null : details.origin.toOrigin(),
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

    public record Grant(
            @Required @JsonPropertyDescription("The ID of the new volume, or transfer/NAME for an export.")
            String volumeId,

            @Required @JsonPropertyDescription("Its name.") String volumeName,

            @JsonPropertyDescription("The number of the snapshot.")
            long snapshot,

            @JsonPropertyDescription("The nodes that may read it.")
            List<String> nodes) {
        public Grant {
            nodes = Lists.orEmpty(nodes);
        }

        static Grant of(Lineage.Grant grant) {
            return new Grant(grant.volumeId(), grant.volumeName(), grant.snapshot(), grant.nodes());
        }

        Lineage.Grant toGrant() {
            return new Lineage.Grant(volumeId, volumeName, snapshot, nodes);
        }
    }

    public record Origin(
            @Required
            @JsonPropertyDescription("The ID of the volume that has the snapshot, or transfer/NAME for an import.")
            String volumeId,

            @Required @JsonPropertyDescription("Its name.") String volumeName,

            @JsonPropertyDescription("The name of the snapshot. Absent for a clone.") @Nullable
            String snapshotName,

            @JsonPropertyDescription("Its number, once it is taken and granted.")
            long snapshot,

            @JsonPropertyDescription("Its size.") long sizeBytes,

            @JsonPropertyDescription("The node of the source's primary.") @Nullable
            String primaryNode,

            @JsonPropertyDescription("The nodes of the source's replicas.")
            List<String> nodes,

            @JsonPropertyDescription("This volume holds all of it, and no longer depends on it.")
            boolean filled) {
        public Origin {
            nodes = Lists.orEmpty(nodes);
        }

        static Origin of(Lineage.Origin origin) {
            return new Origin(
                    origin.volumeId(),
                    origin.volumeName(),
                    origin.snapshotName(),
                    origin.snapshot(),
                    origin.sizeBytes(),
                    origin.primaryNode(),
                    origin.nodes(),
                    origin.filled());
        }

        Lineage.Origin toOrigin() {
            return new Lineage.Origin(
                    volumeId, volumeName, snapshotName, snapshot, sizeBytes, primaryNode, nodes, filled);
        }
    }
}
