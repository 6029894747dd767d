package io.keelson.engine.block;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.netty.buffer.ByteBuf;

/// What a WAL record does to the volume. It covers whole blocks (R12).
public sealed interface Change {
    long firstBlock();

    int blockCount();

    default long endBlock() {
        return firstBlock() + blockCount();
    }

    /// What the change counts for against windows and limits. A change with no data still takes memory and time.
    default int weight() {
        return BLOCK_BYTES;
    }

    default void retain() {}

    default void release() {}

    /// A record that changes no block.
    sealed interface Mark extends Change {
        @Override
        default long firstBlock() {
            return 0;
        }

        @Override
        default int blockCount() {
            return 0;
        }
    }

    /// The first record of an epoch. Committing it commits all before it.
    record EpochStart() implements Mark {}

    /// It is the last of its batch, so that it meets the extent exactly as the records before it left that.
    sealed interface OfSnapshot extends Mark {}

    /// Takes a [Snapshot] of all that came before.
    record Take(long number, long takenMillis, long sizeBytes) implements OfSnapshot {}

    record Drop(long number) implements OfSnapshot {}

    record Zero(long firstBlock, int blockCount) implements Change {}

    @SuppressWarnings("ArrayRecordComponent") // Checksums are on the hot path, and never changed or compared here.
    record Write(long firstBlock, int[] checksums, ByteBuf data) implements Change {
        public static final int MAX_BLOCKS = 256;

        /// Computes the checksums, which then travel with the data.
        public static Write of(long firstBlock, ByteBuf data) {
            return new Write(firstBlock, Blocks.checksums(data), data);
        }

        @Override
        public int blockCount() {
            return checksums.length;
        }

        @Override
        public int weight() {
            return checksums.length * BLOCK_BYTES;
        }

        @Override
        public void retain() {
            data.retain();
        }

        @Override
        public void release() {
            data.release();
        }
    }
}
