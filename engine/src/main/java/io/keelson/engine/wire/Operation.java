package io.keelson.engine.wire;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Change;
import io.netty.buffer.ByteBuf;

/// One piece of a client's request. Each piece that writes becomes one WAL record.
public sealed interface Operation {
    int MAX_READ_BLOCKS = 256;

    /// What it counts for against the attachment's window.
    default int weight() {
        return BLOCK_BYTES;
    }

    /// Whether it adds data, unlike a trim.
    default boolean needsRoom() {
        return this instanceof Patch || (this instanceof Append(var change) && change instanceof Change.Write);
    }

    sealed interface Writing extends Operation {
        void retain();

        void release();
    }

    /// Writes or zeroes whole blocks.
    record Append(Change change) implements Writing {
        @Override
        public int weight() {
            return change.weight();
        }

        @Override
        public void retain() {
            change.retain();
        }

        @Override
        public void release() {
            change.release();
        }
    }

    /// Writes part of one block. The primary merges it with the rest, in log order (R12).
    record Patch(long block, int offset, ByteBuf data) implements Writing {
        @Override
        public void retain() {
            data.retain();
        }

        @Override
        public void release() {
            data.release();
        }
    }

    record Read(long firstBlock, int count) implements Operation {
        @Override
        public int weight() {
            return count * BLOCK_BYTES;
        }
    }

    record Describe(long firstBlock, int count) implements Operation {}
}
