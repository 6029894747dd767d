package io.keelson.authority.plan;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Where a volume's new replicas may go. Replicas that exist are not moved when the rules or the labels change.
///
/// @param nodeLabels a node must have all of them
/// @param diskTags a disk must have all of them
/// @param preferredNode gets a replica if it can, while the volume is not attached
public record PlacementRules(
        Map<String, String> nodeLabels,
        List<String> diskTags,
        @Nullable String preferredNode) {
    public static final PlacementRules ANYWHERE = new PlacementRules(Map.of(), List.of(), null);

    /// A disk with this tag keeps the replicas that it has, and gets no more.
    public static final String CLOSED_TAG = "no-new-replicas";

    /// Completes "a node with ...".
    public String describe() {
        String disk = diskTags.isEmpty()
                ? "a data directory that takes new replicas"
                : "a disk tagged " + String.join(",", diskTags);
        String labels = nodeLabels.entrySet().stream()
                .map(label -> label.getKey() + "=" + label.getValue())
                .sorted()
                .collect(Collectors.joining(","));
        return nodeLabels.isEmpty() ? disk : disk + " and the labels " + labels;
    }
}
