package io.keelson.agent.disks;

import io.keelson.agent.device.Mount;
import io.keelson.agent.linux.Work;
import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Set;

/// The filesystem of a data directory.
///
/// @param id the same for directories that share their space: the device's `MAJOR:MINOR`, which no bind mount or
///     subvolume changes
public record HostFilesystem(String type, String id) {
    private static final Set<String> TESTED = Set.of("ext4", "xfs");
    private static final Set<String> IN_MEMORY = Set.of("tmpfs", "ramfs", "rootfs", "devtmpfs", "hugetlbfs");
    private static final Set<String> IGNORING_SYNCS = Set.of("volatile", "fsync=volatile");

    /// Fails if what is synced there would not outlast a power cut.
    static HostFilesystem requireDurable(Mount mount) throws IOException {
        if (IN_MEMORY.contains(mount.type())) {
            throw unfit("it is on " + mount.type() + ", which loses all data at a reboot");
        }
        if (mount.source().matches("/dev/z?ram[0-9]+(p[0-9]+)?")) {
            throw unfit("it is on the RAM disk " + mount.source() + ", which loses all data at a reboot");
        }
        if (mount.filesystemOptions().stream().anyMatch(IGNORING_SYNCS::contains)) {
            throw unfit("it is on a volatile " + mount.type() + " mount, which ignores syncs");
        }
        return new HostFilesystem(mount.type(), mount.deviceNumber());
    }

    /// A project quota gives a directory a size of its own. Other filesystems' sizes move with their use.
    HostFilesystem withCapacity(long capacityBytes) {
        return TESTED.contains(type) ? new HostFilesystem(type, id + "/" + capacityBytes) : this;
    }

    /// Fails if it lacks a call that stores make. They are tried on a file that is empty, and stays so.
    void requireCalls(Disk disk, String emptyFile) throws IOException {
        if (TESTED.contains(type)) {
            return;
        }
        try (DiskFile file = disk.open(emptyFile)) {
            require("direct I/O", () -> file.readUncached(0, ByteBuffer.allocate(DiskFile.PAGE_BYTES)));
            require("fallocate", () -> file.allocate(DiskFile.PAGE_BYTES));
            require("punching holes", () -> file.punch(0, DiskFile.PAGE_BYTES));
            file.truncate(0);
        }
    }

    private void require(String feature, Work call) throws IOException {
        try {
            call.run();
        } catch (Disk.FullException _) {
            // It knows the call, then.
        } catch (IOException failure) {
            throw unfit("it is on %s, where %s fails (%s)".formatted(type, feature, failure.getMessage()));
        }
    }

    private static IOException unfit(String why) {
        return new IOException(why + ". Nothing in it was changed. Use a directory on ext4 or XFS, and move any files"
                + " of this one there");
    }
}
