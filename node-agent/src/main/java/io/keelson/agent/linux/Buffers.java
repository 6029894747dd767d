package io.keelson.agent.linux;

import io.keelson.engine.host.Pages;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.util.internal.OutOfDirectMemoryError;
import java.util.ArrayList;
import java.util.List;

/// The process's pool of direct buffers.
public final class Buffers {
    private static final int POOL_PAGE_BYTES = 8192;

    /// Chunks of 64 MiB. The pool frees a chunk as soon as it empties, so with small ones every burst of large writes
    /// would fault its memory in anew.
    private static final int CHUNK_ORDER = 13;

    public static final PooledByteBufAllocator POOL = new PooledByteBufAllocator(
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
    private static final int MADV_DONTNEED = 4;
    private static final int CHUNK_BYTES = POOL_PAGE_BYTES << CHUNK_ORDER;

    /// The first buffer begins the first chunk. It is never released, so neither is the chunk.
    private static final long FIRST_CHUNK = address(POOL.directBuffer(POOL_PAGE_BYTES));

    static {
        // On huge pages a large direct write is a few requests to the disk instead of hundreds.
        advise(FIRST_CHUNK, CHUNK_BYTES, MADV_HUGEPAGE);
    }

    private Buffers() {}

    /// Gives the free parts of the first chunk back to the system. The pool does not say where they are, so this
    /// takes them as buffers, largest first.
    static void shrink() {
        var taken = new ArrayList<ByteBuf>();
        try {
            takeFreeParts(taken);
        } catch (OutOfDirectMemoryError _) {
            // The search has left the first chunk, and the cap allows no other. What it has found is given back.
        } finally {
            taken.forEach(ByteBuf::release);
        }
    }

    private static void takeFreeParts(List<ByteBuf> taken) {
        for (int size = CHUNK_BYTES / 2; size >= 2 * HUGE_PAGE_BYTES; ) {
            taken.add(POOL.directBuffer(size));
            long address = address(taken.getLast());
            if (address >= FIRST_CHUNK && address < FIRST_CHUNK + CHUNK_BYTES) {
                advise(address, size, MADV_DONTNEED);
            } else {
                taken.removeLast().release();
                size /= 2;
            }
        }
        // The search may have opened another chunk, which the pool frees only if it was once well used.
        POOL.directBuffer(CHUNK_BYTES / 2).release();
    }

    /// Covers the huge pages that lie wholly in the range. It is only advice, and may be refused.
    private static void advise(long address, long length, int advice) {
        long first = Math.ceilDiv(address, HUGE_PAGE_BYTES) * HUGE_PAGE_BYTES;
        Syscall.MADVISE.call(first, (address + length - first) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, advice, 0);
    }

    private static long address(ByteBuf buffer) {
        return Pages.address(buffer.nioBuffer(0, 1));
    }
}
