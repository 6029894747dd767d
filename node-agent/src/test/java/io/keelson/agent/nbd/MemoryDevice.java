package io.keelson.agent.nbd;

import io.keelson.agent.linux.Buffers;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.host.Pages;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/// A volume in memory, which can hold its requests as one without a quorum does.
final class MemoryDevice implements BlockDevice {
    static final int SIZE_BYTES = 64 << 20;
    private static final int BLOCK_BYTES = 4096;

    final ByteBuf contents;
    final List<Runnable> held = new ArrayList<>();
    boolean holding;
    Failure failure;
    long lastPayloadAddress;
    long bytesRead;

    private final BitSet written = new BitSet();

    MemoryDevice() {
        this(SIZE_BYTES);
    }

    MemoryDevice(int sizeBytes) {
        contents = Unpooled.wrappedBuffer(new byte[sizeBytes]);
    }

    @Override
    public String volumeName() {
        return "demo";
    }

    @Override
    public long sizeBytes() {
        return contents.capacity();
    }

    @Override
    public void read(long offset, int length, Completion<ByteBuf> completion) {
        bytesRead += length;
        submit(() -> {
            if (failure != null) {
                completion.failed(failure);
            } else {
                completion.completed(Buffers.POOL.directBuffer(length).writeBytes(contents, (int) offset, length));
            }
        });
    }

    @Override
    public void write(long offset, ByteBuf data, Completion<Done> completion) {
        lastPayloadAddress = Pages.address(data.nioBuffer());
        submit(() -> {
            written.set((int) offset / BLOCK_BYTES, Math.ceilDiv((int) offset + data.readableBytes(), BLOCK_BYTES));
            contents.setBytes((int) offset, data);
            data.release();
            completion.completed(Done.DONE);
        });
    }

    @Override
    public void zero(long offset, long length, Completion<Done> completion) {
        contents.setZero((int) offset, (int) length);
        int firstWhole = Math.ceilDiv((int) offset, BLOCK_BYTES);
        written.clear(firstWhole, Math.max(firstWhole, (int) (offset + length) / BLOCK_BYTES));
        completion.completed(Done.DONE);
    }

    @Override
    public void allocation(long offset, long length, Completion<List<Run>> completion) {
        List<Run> runs = new ArrayList<>();
        for (long at = offset; at < offset + length; at += runs.getLast().lengthBytes()) {
            int block = (int) at / BLOCK_BYTES;
            boolean hole = !written.get(block);
            long end = hole ? written.nextSetBit(block) : written.nextClearBit(block);
            runs.add(new Run((end < 0 ? sizeBytes() : end * BLOCK_BYTES) - at, hole));
        }
        completion.completed(runs);
    }

    void erase() {
        contents.setZero(0, contents.capacity());
        written.clear();
    }

    void resume() {
        holding = false;
        held.forEach(Runnable::run);
        held.clear();
    }

    private void submit(Runnable request) {
        if (holding) {
            held.add(request);
        } else {
            request.run();
        }
    }
}
