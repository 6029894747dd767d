package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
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

    /// These records have the fields of those in [Lineage], by name. One that either side lacks is an error.
    private static final ObjectMapper MAPPER = JsonMapper.builder()
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
            .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
            .build();

    public LineageDetails {
        snapshots = Lists.orEmpty(snapshots);
        grants = Lists.orEmpty(grants);
    }

    static @Nullable LineageDetails of(Lineage lineage) {
        return lineage.equals(Lineage.NONE) ? null : MAPPER.convertValue(lineage, LineageDetails.class);
    }

    static Lineage toLineage(@Nullable LineageDetails details) {
        return details == null ? Lineage.NONE : MAPPER.convertValue(details, Lineage.class);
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
            long epoch) {}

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
    }
}
