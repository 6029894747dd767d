package io.keelson.crds;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/// The part of a StorageNode's spec that people write.
public record NodeUse(
        @JsonPropertyDescription(
                "Closed: the node gets no new replica. Evacuate: its replicas are also moved off. Absent means Open.")
        Mode node,

        @JsonPropertyDescription("The same for single disks, by their path in status.disks.")
        Map<String, Mode> disks,

        @JsonPropertyDescription("Deletes the store of each evacuated replica once the new replica is in sync.")
        boolean deleteStores) {
    public static final NodeUse OPEN = new NodeUse(Mode.Open, Map.of(), false);

    /// Each is stricter than the one before.
    public enum Mode {
        Open,
        Closed,
        Evacuate
    }

    public NodeUse {
        node = requireNonNullElse(node, Mode.Open);
        disks = requireNonNullElse(disks, Map.of());
    }

    public Mode modeOf(String diskPath) {
        return Collections.max(List.of(node, disks.getOrDefault(diskPath, Mode.Open)));
    }
}
