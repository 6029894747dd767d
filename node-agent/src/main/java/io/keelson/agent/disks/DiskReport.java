package io.keelson.agent.disks;

import io.keelson.engine.store.NodeDisk;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// How one data directory stands.
///
/// @param disk absent while no disk has ever been in it
/// @param cause of a state in which it cannot be used, and the next step; else empty
public record DiskReport(
        String directory, List<String> tags, @Nullable KnownDisk disk, State state, String cause, Space space) {
    public enum State {
        READY,
        FULL,
        STARTING,
        MISSING,
        FAILED,
        HUNG
    }

    /// @param usedBytes by all stores, retired ones and snapshots included
    /// @param filesystem absent while the directory is out of use
    public record Space(
            @Nullable HostFilesystem filesystem,
            long capacityBytes,
            long freeBytes,
            long reserveBytes,
            long usedBytes,
            NodeDisk.Usage usage) {
        static Space unmeasured(NodeDisk.Usage usage) {
            return new Space(null, 0, 0, 0, 0, usage);
        }
    }
}
