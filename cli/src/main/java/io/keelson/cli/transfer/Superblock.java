package io.keelson.cli.transfer;

import io.keelson.cli.base.Exit;
import io.keelson.transfer.ImageSegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/// A filesystem that Keelson can mount, as its superblock describes it.
///
/// @param sectorBytes the least that it reads or writes, which a device's sectors must not exceed
record Superblock(String type, long sizeBytes, int sectorBytes) {
    private static final int EXT_SUPERBLOCK = 1024;
    private static final short EXT_MAGIC = (short) 0xEF53;
    private static final int EXT_LARGEST_BLOCK_SHIFT = 6;
    private static final int EXT_64_BIT = 0x80;

    /// Extents, 64 bits and flexible groups: what ext2 and ext3 lack.
    private static final int EXT4_FEATURES = 0x40 | EXT_64_BIT | 0x200;

    private static final int XFS_MAGIC = 0x58465342;

    static Optional<Superblock> in(ByteBuffer head) {
        if (head.limit() < 2 * EXT_SUPERBLOCK) {
            return Optional.empty();
        }
        if (head.getInt(0) == XFS_MAGIC) {
            return Optional.of(new Superblock("xfs", head.getInt(4) * head.getLong(8), head.getChar(0x66)));
        }
        ByteBuffer superblock = head.slice(EXT_SUPERBLOCK, EXT_SUPERBLOCK).order(ByteOrder.LITTLE_ENDIAN);
        int blockShift = superblock.getInt(0x18);
        int features = superblock.getInt(0x60);
        if (superblock.getShort(0x38) != EXT_MAGIC
                || Integer.compareUnsigned(blockShift, EXT_LARGEST_BLOCK_SHIFT) > 0
                || (features & EXT4_FEATURES) == 0) {
            return Optional.empty();
        }
        long high = (features & EXT_64_BIT) == 0 ? 0 : superblock.getInt(0x150);
        long blocks = (high << Integer.SIZE) | Integer.toUnsignedLong(superblock.getInt(0x04));
        return Optional.of(new Superblock("ext4", blocks << (10 + blockShift), 1024 << blockShift));
    }

    /// Its type, unless the kernel would refuse to mount it from a volume.
    String mountableType() {
        if (sectorBytes < ImageSegment.BLOCK_BYTES) {
            String mkfs = type.equals("xfs") ? "mkfs.xfs -s size=4096" : "mkfs.ext4 -b 4096";
            throw Exit.REFUSED.because(
                    "The image's %s is made for sectors of %d bytes, and a volume has 4096, so no pod could mount it. Nothing was imported. Copy its files to an image made with %s, or add --block for a raw device."
                            .formatted(type, sectorBytes, mkfs));
        }
        return type;
    }
}
