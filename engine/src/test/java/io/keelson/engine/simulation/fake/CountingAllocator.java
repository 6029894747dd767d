package io.keelson.engine.simulation.fake;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.UnpooledHeapByteBuf;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/// Counts the buffers that are in use. Like a pool it hands out dirty memory, and it spoils what is given back, so
/// that a use after release shows. The buffers are on the heap, where they are cheap to abandon with a dead process.
public final class CountingAllocator extends AbstractByteBufAllocator {
    private static final boolean RECORD_ORIGINS = Boolean.getBoolean("keelson.trace");
    private static final byte POISON = (byte) 0xdb;

    private final Map<Long, Throwable> origins = new LinkedHashMap<>();
    private long made;
    private int live;

    public int live() {
        return live;
    }

    /// Where the oldest live buffer was allocated; known only with `-Dkeelson.trace=true`.
    public Optional<Throwable> oldestOrigin() {
        return origins.values().stream().findFirst();
    }

    /// Takes over `bytes`.
    public ByteBuf wrap(byte[] bytes) {
        return new Counted(bytes, bytes.length);
    }

    @Override
    protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
        byte[] bytes = new byte[initialCapacity];
        Arrays.fill(bytes, POISON);
        return new Counted(bytes, maxCapacity).clear();
    }

    @Override
    protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
        return newHeapBuffer(initialCapacity, maxCapacity);
    }

    @Override
    public CompositeByteBuf compositeHeapBuffer(int maxComponents) {
        return new CompositeByteBuf(this, false, maxComponents);
    }

    @Override
    public CompositeByteBuf compositeDirectBuffer(int maxComponents) {
        return compositeHeapBuffer(maxComponents);
    }

    @Override
    public boolean isDirectBufferPooled() {
        return false;
    }

    private final class Counted extends UnpooledHeapByteBuf {
        private final long number = made++;

        Counted(byte[] bytes, int maxCapacity) {
            super(CountingAllocator.this, bytes, maxCapacity);
            live++;
            if (RECORD_ORIGINS) {
                origins.put(number, new Throwable("allocated here"));
            }
        }

        @Override
        protected void freeArray(byte[] array) {
            Arrays.fill(array, POISON);
        }

        @Override
        protected void deallocate() {
            super.deallocate();
            live--;
            if (RECORD_ORIGINS) {
                origins.remove(number);
            }
        }
    }
}
