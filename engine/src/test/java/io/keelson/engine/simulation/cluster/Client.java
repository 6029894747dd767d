package io.keelson.engine.simulation.cluster;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.client.BlockDevice.Completion;
import io.keelson.engine.client.BlockDevice.Done;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.simulation.history.RequestHistory;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/// Uses one device, and puts each request and answer in the history.
public final class Client {
    private final SimulatedCluster cluster;
    private final String node;
    private final FakeLoop loop;
    private final BlockDevice device;
    private final int attachment;
    private final RequestHistory.Run run;
    private final Cells cells;
    private Runnable onAnswer = () -> {};
    private int outstanding;
    private boolean detached;

    Client(SimulatedCluster cluster, String node, FakeLoop loop, BlockDevice device, int attachment) {
        this.cluster = cluster;
        this.node = node;
        this.loop = loop;
        this.device = device;
        this.attachment = attachment;
        run = cluster.history().startRun(attachment);
        cells = cluster.cells();
    }

    public int attachment() {
        return attachment;
    }

    public int outstanding() {
        return outstanding;
    }

    public boolean usable() {
        return loop.alive() && !loop.frozen() && !detached;
    }

    public void onAnswer(Runnable task) {
        onAnswer = task;
    }

    void detach() {
        detached = true;
    }

    public Request write(Span wanted) {
        Span span = withinDevice(wanted);
        Request request = run.write(span);
        ByteBuf data = loop.allocator().directBuffer(cells.length(span));
        cells.fill(data, span, request.value(span.first()));
        device.write(cells.offset(span.first()), data, stored(request));
        return request;
    }

    public Request zero(Span wanted) {
        Span span = withinDevice(wanted);
        Request request = run.zero(span);
        device.zero(cells.offset(span.first()), cells.length(span), stored(request));
        return request;
    }

    public Request read(Span wanted) {
        Span span = withinDevice(wanted);
        Request request = run.read(span);
        device.read(cells.offset(span.first()), cells.length(span), completion(request, data -> {
            byte[] bytes = ByteBufUtil.getBytes(data);
            data.release();
            Violation.unless(bytes.length == cells.length(span), "a read returned %d bytes", bytes.length);
            return cells.values(bytes, span);
        }));
        return request;
    }

    /// A hole counts as a read of zeros.
    public Request allocation(Span wanted) {
        Span span = withinDevice(wanted);
        Request request = run.read(span);
        device.allocation(
                cells.offset(span.first()), cells.length(span), completion(request, runs -> holes(span, runs)));
        return request;
    }

    /// The volume may have yet to grow, or this node to hear that it has.
    private Span withinDevice(Span span) {
        int end = (int) (device.sizeBytes() / BLOCK_BYTES) * Cells.PER_BLOCK;
        return new Span(Math.min(span.first(), end - 1), Math.min(span.end(), end));
    }

    private int[] holes(Span span, List<BlockDevice.Run> runs) {
        var values = new int[span.end() - span.first()];
        Arrays.fill(values, Request.UNKNOWN);
        long start = cells.offset(span.first());
        for (BlockDevice.Run each : runs) {
            long end = start + each.lengthBytes();
            for (int cell = span.first(); each.hole() && cell < span.end(); cell++) {
                if (cells.offset(cell) < end && cells.offset(cell + 1) > start) {
                    values[cell - span.first()] = Cells.ZEROS;
                }
            }
            start = end;
        }
        Violation.unless(start > cells.offset(span.first()) && start <= cells.offset(span.end()), "bad runs: %s", runs);
        return values;
    }

    private Completion<Done> stored(Request request) {
        long sentNanos = loop.nowNanos();
        return completion(request, _ -> {
            cluster.watchers().writeAcknowledged(node, attachment, sentNanos);
            return new int[0];
        });
    }

    private <T> Completion<T> completion(Request request, Function<T, int[]> values) {
        cluster.trace().note(node, request);
        outstanding++;
        return new Completion<>() {
            private boolean over;

            @Override
            public void completed(T result) {
                run.answer(request, values.apply(result));
                end();
            }

            @Override
            public void failed(BlockDevice.Failure failure) {
                cluster.watchers().requestFailed(node, attachment, failure);
                end();
            }

            private void end() {
                Violation.unless(!over, "a request was answered twice: %s", request);
                cluster.trace().note(node, request);
                over = true;
                outstanding--;
                onAnswer.run();
            }
        };
    }
}
