package io.keelson.agent.disks;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/// What a data directory held when it was last in use.
///
/// @param location the directory's path from the root of its filesystem: `/keelson` for `/mnt/a/keelson` on a disk
///     that is mounted at `/mnt/a`. Absent if an earlier release wrote the record.
public record KnownDisk(
        String directory, String id, @Nullable String location) {
    /// Whether a directory that is now at `present` lies beneath this disk's mount, which is missing.
    ///
    /// Wiping a disk, replacing it and reinstalling the node all leave the location as it was, and mounting a disk
    /// nearer to the directory cuts its start off. A mount that goes away does neither.
    boolean isMissingAt(Path present) {
        if (location == null || present.getNameCount() == 0) {
            return false;
        }
        return !Path.of(location).endsWith(present.subpath(0, present.getNameCount()));
    }
}
