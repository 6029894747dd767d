package io.keelson.agent.device;

import io.keelson.engine.client.BlockDevice;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/// A thin volume in a mapped file, which survives a kill of its process. It can hold requests, as one without a
/// quorum does. After the data comes a byte for each block, set while the block holds data.
public final class FileVolume implements BlockDevice {
    private static final int BLOCK_BYTES = 4096;
    private static final long CAPACITY_BYTES = 512 << 20;

    public volatile long sizeBytes;
    /// The writes that are left before all fail.
    public volatile long writesLeft = Long.MAX_VALUE;

    private final String name;
    private final MemorySegment data;
    private final MemorySegment used;
    private final List<Runnable> held = new ArrayList<>();
    private boolean holding;
    private volatile boolean holdsFromWrite;
    private volatile boolean holdsOnlyWrites;

    public FileVolume(String name, Path file, long sizeBytes) throws IOException {
        this.name = name;
        this.sizeBytes = sizeBytes;
        try (var channel =
                FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            data = channel.map(
                    FileChannel.MapMode.READ_WRITE, 0, CAPACITY_BYTES + CAPACITY_BYTES / BLOCK_BYTES, Arena.ofAuto());
        }
        used = data.asSlice(CAPACITY_BYTES);
    }

    @Override
    public String volumeName() {
        return name;
    }

    @Override
    public long sizeBytes() {
        return sizeBytes;
    }

    @Override
    public void read(long offset, int length, Completion<ByteBuf> completion) {
        Runnable read = () -> completion.completed(Unpooled.directBuffer(length)
                .writeBytes(data.asSlice(offset, length).asByteBuffer()));
        if (holdsOnlyWrites) {
            read.run();
        } else {
            submit(read);
        }
    }

    @Override
    public void write(long offset, ByteBuf bytes, Completion<Done> completion) {
        if (holdsFromWrite) {
            holdsFromWrite = false;
            hold();
        }
        submit(() -> {
            long left = writesLeft;
            if (left > 0) {
                writesLeft = left - 1;
                used.asSlice(offset / BLOCK_BYTES, Math.ceilDiv(bytes.readableBytes(), BLOCK_BYTES))
                        .fill((byte) 1);
                bytes.readBytes(data.asSlice(offset, bytes.readableBytes()).asByteBuffer());
                completion.completed(Done.DONE);
            } else {
                completion.failed(Failure.DETACHED);
            }
            bytes.release();
        });
    }

    @Override
    public void zero(long offset, long length, Completion<Done> completion) {
        submit(() -> {
            for (long block = offset / BLOCK_BYTES; block < (offset + length) / BLOCK_BYTES; block++) {
                if (isUsed(block)) {
                    data.asSlice(block * BLOCK_BYTES, BLOCK_BYTES).fill((byte) 0);
                    used.set(ValueLayout.JAVA_BYTE, block, (byte) 0);
                }
            }
            completion.completed(Done.DONE);
        });
    }

    /// One run at a time, so a caller that takes the first answer for all is found out.
    @Override
    public void allocation(long offset, long length, Completion<List<Run>> completion) {
        boolean first = isUsed(offset / BLOCK_BYTES);
        long run = BLOCK_BYTES;
        while (run < length && isUsed((offset + run) / BLOCK_BYTES) == first) {
            run += BLOCK_BYTES;
        }
        completion.completed(List.of(new Run(run, !first)));
    }

    public long usedBytes() {
        byte[] flags = used.toArray(ValueLayout.JAVA_BYTE);
        return IntStream.range(0, flags.length)
                        .filter(block -> flags[block] != 0)
                        .count()
                * BLOCK_BYTES;
    }

    public synchronized void hold() {
        holding = true;
    }

    public void holdWrites() {
        holdsOnlyWrites = true;
        hold();
    }

    public void holdFromFirstWrite() {
        holdsFromWrite = true;
    }

    public synchronized int heldRequests() {
        return held.size();
    }

    /// Fails the held writes, as if the agent had died with them. Called on the loop.
    public synchronized void loseHeld() {
        long left = writesLeft;
        writesLeft = 0;
        resume();
        writesLeft = left;
        hold();
    }

    /// Called on the loop.
    public synchronized void resume() {
        holding = false;
        holdsOnlyWrites = false;
        held.forEach(Runnable::run);
        held.clear();
    }

    private boolean isUsed(long block) {
        return used.get(ValueLayout.JAVA_BYTE, block) != 0;
    }

    private synchronized void submit(Runnable request) {
        if (holding) {
            held.add(request);
        } else {
            request.run();
        }
    }
}
