package io.keelson.agent.linux;

import io.keelson.agent.host.Pages;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;

/// The process's pool of direct buffers.
public final class Buffers {
    private static final int POOL_PAGE_BYTES = 8192;

    /// Chunks of 64 MiB. The pool frees a chunk as soon as it empties, so with small ones every burst of large writes
    /// would fault its memory in anew.
    private static final int CHUNK_ORDER = 13;

    public static final ByteBufAllocator POOL = new PooledByteBufAllocator(
            /* preferDirect= */ true,
            /* nHeapArena= */ 0,
            /* nDirectArena= */ 1,
            POOL_PAGE_BYTES,
            CHUNK_ORDER,
            /* smallCacheSize= */ 256,
            /* normalCacheSize= */ 32,
            /* useCacheForAllThreads= */ false);

    private static final int HUGE_PAGE_BYTES = 2 << 20;
    private static final int MADV_HUGEPAGE = 14;

    static {
        // The first buffer begins the first chunk. It is never released, so neither is the chunk. On huge pages a
        // large direct write is a few requests to the disk instead of hundreds. It is only advice, and may be refused.
        long chunk = Pages.address(POOL.directBuffer(POOL_PAGE_BYTES).nioBuffer(0, 1));
        long first = Math.ceilDiv(chunk, HUGE_PAGE_BYTES) * HUGE_PAGE_BYTES;
        Syscall.MADVISE.call(first, (POOL_PAGE_BYTES << CHUNK_ORDER) - HUGE_PAGE_BYTES, MADV_HUGEPAGE, 0);
    }

    private Buffers() {}
}
