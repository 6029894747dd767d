package io.keelson.agent.csi;

import io.keelson.agent.device.Device;
import io.keelson.agent.device.Programs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// The kernel grows a mounted ext4, through its journal, but only for a process with CAP_SYS_RESOURCE. A mounter
/// without that does it before the mount instead.
final class Ext4Growth {
    private static final int CAP_SYS_RESOURCE = 24;
    /// Also its offset.
    private static final int SUPERBLOCK_BYTES = 1024;
    private static final int BLOCKS_LOW = 0x4;
    private static final int LOG_BLOCK_SIZE = 0x18;
    private static final int BLOCKS_HIGH = 0x150;
    private static final Pattern CAPABILITIES = Pattern.compile("CapEff:\\s*(\\p{XDigit}+)");

    private Ext4Growth() {}

    /// The filesystem can grow only once it is staged anew.
    static final class NeedsRemountException extends IOException {
        NeedsRemountException(Device device) {
            super(
                    "Volume %s has grown, but its ext4 cannot while it is mounted: the mounter on this node lacks CAP_SYS_RESOURCE. Stop the pod until the volume is unmounted, or give the mounter that capability."
                            .formatted(device.name().volumeName()));
        }
    }

    static void whileMounted(Device device) throws IOException {
        if (!fills(device)) {
            Programs.Result result = Programs.attempt("resize2fs", device.path().toString());
            if (result.status() != 0) {
                throw kernelAllows() ? result.failure() : new NeedsRemountException(device);
            }
        }
    }

    static boolean dueBeforeMount(Device device) throws IOException {
        return !kernelAllows() && !fills(device);
    }

    private static boolean fills(Device device) throws IOException {
        ByteBuffer superblock = ByteBuffer.allocate(SUPERBLOCK_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        try (var channel = FileChannel.open(device.path())) {
            channel.read(superblock, SUPERBLOCK_BYTES);
        }
        // The high half of the count is zero unless the filesystem has 64-bit numbers.
        long blocks =
                Integer.toUnsignedLong(superblock.getInt(BLOCKS_LOW)) | ((long) superblock.getInt(BLOCKS_HIGH) << 32);
        return blocks * (1024L << superblock.getInt(LOG_BLOCK_SIZE)) >= device.sizeBytes();
    }

    static boolean kernelAllows() throws IOException {
        Matcher effective = CAPABILITIES.matcher(Files.readString(Path.of("/proc/self/status")));
        return effective.find() && (Long.parseUnsignedLong(effective.group(1), 16) & (1L << CAP_SYS_RESOURCE)) != 0;
    }
}
