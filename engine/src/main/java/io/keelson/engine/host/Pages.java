package io.keelson.engine.host;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/// Places buffers in memory so that direct I/O needs no copy of them.
public final class Pages {
    private Pages() {}

    /// An empty buffer of exactly `capacity` bytes, whose byte at `index` begins a page of memory.
    public static ByteBuf alignedAt(ByteBufAllocator allocator, int capacity, int index) {
        ByteBuf padded = allocator.directBuffer(capacity + PAGE_BYTES);
        int padding = Math.floorMod(-(address(padded.nioBuffer(0, 1)) + index), PAGE_BYTES);
        return padded.slice(padding, capacity).clear();
    }

    /// The memory address of a direct buffer's position.
    public static long address(ByteBuffer buffer) {
        return MemorySegment.ofBuffer(buffer).address();
    }
}
