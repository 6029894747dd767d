package io.keelson.engine.block;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.zip.CRC32C;
import org.roaringbitmap.RoaringBitmap;

/// Blocks, their checksums, and masks that pick blocks out of a region.
public final class Blocks {
    public static final int BLOCK_BYTES = 4096;

    /// One past the last block of the largest volume, 16 TiB: block numbers fit a 32-bit bitmap.
    public static final long END = 1L << 32;

    private Blocks() {}

    /// One CRC32C for each block of `data`.
    public static int[] checksums(ByteBuf data) {
        return checksums(data.nioBuffer());
    }

    public static int[] checksums(ByteBuffer data) {
        int start = data.position();
        int[] checksums = new int[data.remaining() / BLOCK_BYTES];
        var crc = new CRC32C();
        for (int block = 0; block < checksums.length; block++) {
            crc.reset();
            crc.update(data.limit(start + (block + 1) * BLOCK_BYTES));
            checksums[block] = (int) crc.getValue();
        }
        return checksums;
    }

    public static boolean intact(ByteBuf data, int[] checksums) {
        return Arrays.equals(checksums(data), checksums);
    }

    public static int checksum(ByteBuffer bytes) {
        var crc = new CRC32C();
        crc.update(bytes);
        return (int) crc.getValue();
    }

    /// The bits from `first` up to `end`, which is at most 64.
    public static long mask(int first, int end) {
        return first >= end ? 0 : (-1L >>> (Long.SIZE - (end - first))) << first;
    }

    /// How many bits of `mask` are set below `index`: the place of that block where a mask's blocks lie packed.
    public static int countBelow(long mask, int index) {
        return Long.bitCount(mask & mask(0, index));
    }

    /// The first of `blocks` at or after `from`, or [#END].
    public static long next(RoaringBitmap blocks, long from) {
        long next = from >= END ? -1 : blocks.nextValue((int) from);
        return next < 0 ? END : next;
    }

    /// Visits each run of set bits, lowest first.
    public static <E extends Exception> void forEachRun(long mask, RunVisitor<E> visitor) throws E {
        while (mask != 0) {
            int first = Long.numberOfTrailingZeros(mask);
            int count = Long.numberOfTrailingZeros(~(mask >>> first));
            visitor.visit(first, count);
            mask &= ~mask(first, first + count);
        }
    }

    /// Visits each set bit, lowest first.
    public static void forEach(long mask, IntConsumer visitor) {
        for (long left = mask; left != 0; left &= left - 1) {
            visitor.accept(Long.numberOfTrailingZeros(left));
        }
    }

    /// The set bits that pass `test`.
    public static long select(long mask, IntPredicate test) {
        long selected = 0;
        for (long left = mask; left != 0; left &= left - 1) {
            selected |= test.test(Long.numberOfTrailingZeros(left)) ? Long.lowestOneBit(left) : 0;
        }
        return selected;
    }

    public interface RunVisitor<E extends Exception> {
        void visit(int first, int count) throws E;
    }
}
