package io.keelson.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.nbd.CheckedLoad;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Folders;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/// Runs a [CheckedLoad] in the background. It is paced, to leave the cores to the cluster.
public final class CheckedWriter implements AutoCloseable {
    private static final int MEBIBYTE = 1 << 20;
    private static final int FLOODED_BYTES = 8 * MEBIBYTE;
    private static final int BATCHES_AS_PROGRESS = 25;
    private static final Duration PACE = Duration.ofMillis(10);

    private final int size;
    private final CheckedLoad load;
    private final AtomicLong batches = new AtomicLong();
    private final AtomicLong floodBytes = new AtomicLong();
    private volatile boolean stopping;
    private volatile Throwable failure;
    private Thread thread = new Thread(() -> {});

    public CheckedWriter(int size, long seed) {
        this.size = size;
        load = new CheckedLoad(size, seed);
    }

    public void fill(String uri) {
        Folders.unchecked(() -> {
            try (var client = NbdClient.connect(uri)) {
                load.writeMebibytes(client, size);
                return null;
            }
        });
    }

    public void start(String uri) {
        stopping = false;
        failure = null;
        thread = Thread.ofPlatform().daemon().start(() -> run(uri));
    }

    /// Waits for further acknowledgements, and fails if the client has seen any error.
    public void awaitProgress() {
        long target = batches.get() + BATCHES_AS_PROGRESS;
        Await.until("writes to be acknowledged", () -> batches.get() >= target || !thread.isAlive());
        assertNoError();
    }

    /// Rewrites the first 8 MiB at full speed, between the other writes, until this much is acknowledged.
    public void flood(long bytes) {
        floodBytes.set(bytes);
        Await.until("the flood to end", () -> floodBytes.get() <= 0 || !thread.isAlive());
        assertNoError();
    }

    /// Ends the writing once all is answered, and fails if the client has seen any error.
    public void stop() {
        stopping = true;
        Await.until("the last writes to be acknowledged", () -> !thread.isAlive());
        assertNoError();
    }

    /// For a client whose own node was killed or fenced: it must get an error, and must never have read wrong data.
    public void awaitBroken() {
        Await.until("the client to get an error", () -> !thread.isAlive());
        assertThat(failure).isInstanceOf(IOException.class);
    }

    /// Reads the whole volume, while the writer is stopped or broken.
    public void verify(String uri) {
        Folders.unchecked(() -> {
            try (var client = NbdClient.connect(uri)) {
                load.checkAll(client);
                return null;
            }
        });
    }

    @Override
    public void close() {
        thread.interrupt();
    }

    private void assertNoError() {
        if (failure != null) {
            throw new AssertionError("The client failed: " + failure, failure);
        }
    }

    private void run(String uri) {
        try (var client = NbdClient.connect(uri)) {
            while (!stopping) {
                load.writeBatchAndRead(client);
                batches.incrementAndGet();
                if (floodBytes.get() > 0) {
                    load.writeMebibytes(client, FLOODED_BYTES);
                    floodBytes.addAndGet(-FLOODED_BYTES);
                } else {
                    Await.pause(PACE);
                }
            }
        } catch (IOException | RuntimeException | AssertionError e) {
            failure = e;
        }
    }
}
