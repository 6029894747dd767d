package io.keelson.devtools.cluster;

import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;

/// A way through a [Relay], which is cut or delayed for all the connections on it.
final class RelayPath {
    private static final int CHUNK_BYTES = 64 << 10;
    private static final int CHUNKS_IN_FLIGHT = 64;

    private final Executor threads;
    private boolean cut;
    private Duration delay = Duration.ZERO;

    /// @param bytes empty at the end of the connection
    @SuppressWarnings("ArrayRecordComponent") // Chunks are never compared.
    private record Chunk(byte[] bytes, long sentNanos) {}

    RelayPath(Executor threads) {
        this.threads = threads;
    }

    synchronized void set(boolean nowCut, Duration nowDelay) {
        cut = nowCut;
        delay = nowDelay;
        notifyAll();
    }

    /// Reading runs ahead of delivery, so a delay is a long wire and not a slow one.
    void carry(Socket from, Socket to, Runnable hangUp) {
        var inFlight = new ArrayBlockingQueue<Chunk>(CHUNKS_IN_FLIGHT);
        threads.execute(() -> {
            Thread reader = Thread.startVirtualThread(() -> take(from, inFlight));
            deliver(inFlight, to);
            hangUp.run();
            reader.interrupt();
        });
    }

    private static void take(Socket from, BlockingQueue<Chunk> inFlight) {
        var buffer = new byte[CHUNK_BYTES];
        try {
            int count;
            do {
                count = read(from, buffer);
                inFlight.put(new Chunk(Arrays.copyOf(buffer, count), System.nanoTime()));
            } while (count > 0);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private static int read(Socket from, byte[] buffer) {
        try {
            return Math.max(0, from.getInputStream().read(buffer));
        } catch (IOException _) {
            return 0;
        }
    }

    private void deliver(BlockingQueue<Chunk> inFlight, Socket to) {
        try {
            Chunk chunk;
            do {
                chunk = inFlight.take();
                Thread.sleep(awaitOpen().minusNanos(System.nanoTime() - chunk.sentNanos()));
                to.getOutputStream().write(chunk.bytes());
            } while (chunk.bytes().length > 0);
        } catch (IOException | InterruptedException _) {
            // Either way the connection is over, and the caller hangs up.
        }
    }

    /// Returns the delay.
    private synchronized Duration awaitOpen() throws InterruptedException {
        while (cut) {
            wait();
        }
        return delay;
    }
}
