package io.keelson.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.e2e.nbd.NbdClient;
import io.keelson.e2e.nbd.Request;
import io.keelson.e2e.system.Await;
import io.keelson.e2e.system.Folders;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;

/// A seeded client that knows exactly what was acknowledged. It mixes sectors, unaligned and large writes, zeroes and
/// trims, several at a time, and checks a read between batches. It is paced, to leave the cores to the cluster.
public final class CheckedWriter implements AutoCloseable {
    private static final int BLOCK = 4096;
    private static final int MEBIBYTE = 1 << 20;
    private static final int FLOODED_BYTES = 8 * MEBIBYTE;
    private static final int BATCHES_AS_PROGRESS = 25;
    private static final Duration PACE = Duration.ofMillis(10);

    private final Expected expected;
    private final SplittableRandom random;
    private final AtomicLong batches = new AtomicLong();
    private final AtomicLong floodBytes = new AtomicLong();
    private volatile boolean stopping;
    private volatile Throwable failure;
    private Thread thread = new Thread(() -> {});

    CheckedWriter(int size, long seed) {
        expected = new Expected(size);
        random = new SplittableRandom(seed);
    }

    void fill(String uri) {
        Folders.unchecked(() -> {
            try (var client = NbdClient.connect(uri)) {
                writeMebibytes(client, expected.size());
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
        var volume = ByteBuffer.allocate(expected.size());
        expected.settle(Folders.unchecked(() -> {
            try (var client = NbdClient.connect(uri)) {
                while (volume.hasRemaining()) {
                    volume.put(client.call(Request.read(volume.position(), 4 * MEBIBYTE)));
                }
                return volume.array();
            }
        }));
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
                writeBatch(client);
                int length = 1 + random.nextInt(16 * BLOCK);
                int offset = offset(length, 1);
                expected.check(offset, client.call(Request.read(offset, length)));
                batches.incrementAndGet();
                if (floodBytes.get() > 0) {
                    writeMebibytes(client, FLOODED_BYTES);
                    floodBytes.addAndGet(-FLOODED_BYTES);
                } else {
                    Await.pause(PACE);
                }
            }
        } catch (IOException | RuntimeException | AssertionError e) {
            failure = e;
        }
    }

    private void writeBatch(NbdClient client) throws IOException {
        for (int count = 1 + random.nextInt(8); count > 0; count--) {
            Request request = nextRequest();
            if (!expected.overlapsUnanswered(request)) {
                send(client, request);
            }
        }
        drain(client);
    }

    private void writeMebibytes(NbdClient client, int end) throws IOException {
        for (int offset = 0; offset < end; offset += MEBIBYTE) {
            send(client, Request.write(offset, data(MEBIBYTE)));
        }
        drain(client);
    }

    private void send(NbdClient client, Request request) throws IOException {
        expected.sent(request);
        client.send(request);
    }

    private void drain(NbdClient client) throws IOException {
        while (expected.unansweredCount() > 0) {
            expected.acknowledged(client.receiveSuccess());
        }
    }

    private Request nextRequest() {
        int choice = random.nextInt(100);
        if (choice < 30) {
            return write(512, 512);
        } else if (choice < 60) {
            return write(1 + random.nextInt(3 * BLOCK), 1);
        } else if (choice < 90) {
            return write(BLOCK * (1 + random.nextInt(4)), BLOCK);
        } else if (choice < 92) {
            return write(1 + random.nextInt(2 * MEBIBYTE), random.nextBoolean() ? 1 : BLOCK);
        } else if (choice < 96) {
            int length = 1 + random.nextInt(8 * BLOCK);
            return Request.writeZeroes(offset(length, 1), length);
        }
        int length = BLOCK * (1 + random.nextInt(random.nextBoolean() ? 8 : 256));
        return Request.trim(offset(length, BLOCK), length);
    }

    private Request write(int length, int alignment) {
        return Request.write(offset(length, alignment), data(length));
    }

    private int offset(int length, int alignment) {
        return random.nextInt((expected.size() - length) / alignment + 1) * alignment;
    }

    private ByteBuffer data(int length) {
        var bytes = new byte[length];
        random.nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }
}
