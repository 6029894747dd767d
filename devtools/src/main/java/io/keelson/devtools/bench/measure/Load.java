package io.keelson.devtools.bench.measure;

import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Failure;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/// Random 4K writes on a thread of their own, which can be asked for their rate or longest pause over any period.
public final class Load implements AutoCloseable {
    private final AtomicLong acknowledged = new AtomicLong();
    private final AtomicLong longestPauseNanos = new AtomicLong();
    private final CompletableFuture<Void> writer;
    private volatile boolean stopping;
    private long lastAcknowledgedNanos = System.nanoTime();

    public Load(String uri, int depth) {
        writer = CompletableFuture.runAsync(
                () -> write(uri, depth), Thread.ofPlatform().daemon()::start);
    }

    public double writesPerSecondDuring(Runnable period) {
        long before = acknowledged.get();
        double seconds = Stopwatch.seconds(period);
        return (acknowledged.get() - before) / seconds;
    }

    /// A pause that has begun when the period ends is counted to its end.
    public double longestPauseSecondsDuring(Runnable period) {
        longestPauseNanos.set(0);
        period.run();
        long count = acknowledged.get();
        Await.until("writes to go on", () -> acknowledged.get() > count || writer.isDone());
        return longestPauseNanos.get() / 1e9;
    }

    @Override
    public void close() {
        stopping = true;
        Await.until("the last writes to be acknowledged", writer::isDone);
        if (writer.isCompletedExceptionally()) {
            throw new Failure("The client failed: " + writer.exceptionNow(), writer.exceptionNow());
        }
    }

    public static ByteBuffer randomData(int length) {
        var bytes = new byte[length];
        new Random(0).nextBytes(bytes);
        return ByteBuffer.allocateDirect(length).put(bytes).flip();
    }

    private void write(String uri, int depth) {
        ByteBuffer block = randomData(Fio.BLOCK_BYTES);
        var random = new Random(0);
        var writes = Stream.generate(
                        () -> Request.write((long) random.nextInt(Fio.VOLUME_BLOCKS) * Fio.BLOCK_BYTES, block))
                .takeWhile(_ -> !stopping);
        NbdClient.streamTo(uri, writes, depth, this::count);
    }

    private void count() {
        long now = System.nanoTime();
        longestPauseNanos.accumulateAndGet(now - lastAcknowledgedNanos, Math::max);
        lastAcknowledgedNanos = now;
        acknowledged.incrementAndGet();
    }
}
