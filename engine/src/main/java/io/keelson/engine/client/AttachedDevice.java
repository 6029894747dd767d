package io.keelson.engine.client;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Allocation;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.host.Loop;
import io.keelson.engine.wire.Operation;
import io.keelson.engine.wire.Outcome;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/// Cuts requests of any offset and length into the pieces that a primary takes.
public record AttachedDevice(Attachment attachment, Loop loop, Geometry geometry, NodeCounters counters)
        implements BlockDevice {
    private static final int MAX_BLOCKS_WITHOUT_DATA = 1 << 30;

    @Override
    public String volumeName() {
        return attachment.authority().volumeName();
    }

    @Override
    public long sizeBytes() {
        return attachment.authority().spec().sizeBytes();
    }

    @Override
    public void read(long offset, int length, Completion<ByteBuf> completion) {
        Objects.checkFromIndexSize(offset, length, sizeBytes());
        counters.countRead(length);
        long first = offset / BLOCK_BYTES;
        long end = length == 0 ? first : Math.ceilDiv(offset + length, BLOCK_BYTES);
        var parts = new ByteBuf[(int) Math.ceilDiv(end - first, Operation.MAX_READ_BLOCKS)];
        var whole = new SplitRequest(
                attachment.reads,
                length,
                () -> completion.completed(join(parts, (int) (offset % BLOCK_BYTES), length)),
                failure -> {
                    Arrays.stream(parts).filter(Objects::nonNull).forEach(ByteBuf::release);
                    completion.failed(failure);
                });
        for (int index = 0; index < parts.length; index++) {
            int part = index;
            long start = first + (long) index * Operation.MAX_READ_BLOCKS;
            var read = new Operation.Read(start, (int) Math.min(Operation.MAX_READ_BLOCKS, end - start));
            Consumer<Outcome> keep =
                    outcome -> parts[part] = ((Outcome.Data) outcome).blocks().retain();
            attachment.submit(whole.piece(read, keep));
        }
        whole.close(loop);
    }

    @Override
    public void write(long offset, ByteBuf data, Completion<Done> completion) {
        counters.countWrite(data.readableBytes());
        change(attachment.writes, offset, data.readableBytes(), completion, new Source() {
            @Override
            public ByteBuf bytes(long from, int length) {
                return data.retainedSlice(data.readerIndex() + (int) (from - offset), length);
            }

            @Override
            public Change blocks(long first, long end) {
                int count = geometry.nextWriteBlocks(first, end);
                return Change.Write.of(first, bytes(first * BLOCK_BYTES, count * BLOCK_BYTES));
            }
        });
        data.release();
    }

    @Override
    public void zero(long offset, long length, Completion<Done> completion) {
        change(attachment.zeroes, offset, length, completion, new Source() {
            @Override
            public ByteBuf bytes(long from, int count) {
                return loop.allocator().directBuffer(count).writeZero(count);
            }

            @Override
            public Change blocks(long first, long end) {
                return new Change.Zero(first, (int) Math.min(end - first, MAX_BLOCKS_WITHOUT_DATA));
            }
        });
    }

    @Override
    public void allocation(long offset, long length, Completion<List<Run>> completion) {
        Objects.checkFromIndexSize(offset, length, sizeBytes());
        long first = offset / BLOCK_BYTES;
        int count = (int) Math.min(Math.ceilDiv(offset + length, BLOCK_BYTES) - first, MAX_BLOCKS_WITHOUT_DATA);
        attachment.submit(new Piece(
                new Operation.Describe(first, count),
                outcome -> completion.completed(runs(((Outcome.Described) outcome).allocation(), offset, length)),
                completion::failed));
    }

    /// What a write or a zeroing puts where. Each result owns a reference to its data.
    private interface Source {
        ByteBuf bytes(long from, int length);

        /// A change that starts at `first`, and ends at `end` or before.
        Change blocks(long first, long end);
    }

    private void change(Traffic traffic, long offset, long length, Completion<Done> completion, Source source) {
        Objects.checkFromIndexSize(offset, length, sizeBytes());
        var whole = new SplitRequest(traffic, length, () -> completion.completed(Done.DONE), completion::failed);
        long end = offset + length;
        for (long at = offset; at < end; ) {
            int within = (int) (at % BLOCK_BYTES);
            Operation operation;
            if (within == 0 && end - at >= BLOCK_BYTES) {
                Change change = source.blocks(at / BLOCK_BYTES, end / BLOCK_BYTES);
                operation = new Operation.Append(change);
                at = change.endBlock() * BLOCK_BYTES;
            } else {
                int count = (int) Math.min(BLOCK_BYTES - within, end - at);
                operation = new Operation.Patch(at / BLOCK_BYTES, within, source.bytes(at, count));
                at += count;
            }
            attachment.submit(whole.piece(operation, _ -> {}));
        }
        whole.close(loop);
    }

    private ByteBuf join(ByteBuf[] parts, int skipped, int length) {
        if (parts.length == 0) {
            return Unpooled.EMPTY_BUFFER;
        }
        ByteBuf all = parts.length == 1
                ? parts[0]
                : loop.allocator().compositeBuffer(parts.length).addComponents(true, parts);
        return all.readableBytes() == length ? all : all.slice(all.readerIndex() + skipped, length);
    }

    private static List<Run> runs(Allocation allocation, long offset, long length) {
        var runs = new ArrayList<Run>();
        long start = offset;
        long runEnd = offset / BLOCK_BYTES * BLOCK_BYTES;
        boolean hole = false;
        for (int blocks : allocation.runBlocks()) {
            runEnd = Math.min(runEnd + (long) blocks * BLOCK_BYTES, offset + length);
            if (runEnd > start) {
                runs.add(new Run(runEnd - start, hole));
                start = runEnd;
            }
            hole = !hole;
        }
        return runs;
    }
}
