package io.keelson.authority;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Where a volume's new replicas may go. Replicas that exist are not moved when the rules or the labels change.
public record PlacementRules(
        @JsonPropertyDescription("The labels that a node must have, on its Node or its StorageNode.")
        Map<String, String> nodeSelector,

        @JsonPropertyDescription("The tags that a disk must have.")
        List<String> diskSelector,

        @JsonPropertyDescription("A node that gets a replica if it can. While attachTo is set, that node does.")
        @Nullable
        String preferredNode) {
    public static final PlacementRules ANYWHERE = new PlacementRules(Map.of(), List.of(), null);

    /// A disk with this tag keeps the replicas that it has, and gets no more.
    public static final String CLOSED_TAG = "no-new-replicas";

    public PlacementRules {
        nodeSelector = Map.copyOf(Objects.requireNonNullElse(nodeSelector, Map.of()));
        diskSelector = Lists.orEmpty(diskSelector);
    }

    /// Completes "a node with ...".
    public String describe() {
        String disk = diskSelector.isEmpty()
                ? "a data directory that takes new replicas"
                : "a disk tagged " + String.join(",", diskSelector);
        String labels = nodeSelector.entrySet().stream()
                .map(label -> label.getKey() + "=" + label.getValue())
                .sorted()
                .collect(Collectors.joining(","));
        return nodeSelector.isEmpty() ? disk : disk + " and the labels " + labels;
    }
}
