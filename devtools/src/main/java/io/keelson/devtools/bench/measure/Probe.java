package io.keelson.devtools.bench.measure;

import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/// Single requests that show whether a volume serves.
public final class Probe {
    private Probe() {}

    /// Returns once a block has been written, waiting for the socket if no agent listens yet.
    public static void awaitWrite(String uri) {
        await(uri, Request.write(0, ByteBuffer.allocate(Fio.BLOCK_BYTES)));
    }

    public static ByteBuffer awaitRead(String uri, long offset, int length) {
        return await(uri, Request.read(offset, length));
    }

    private static ByteBuffer await(String uri, Request request) {
        // A volume without a quorum holds a request for ever, so the call has a thread of its own.
        var answer = CompletableFuture.supplyAsync(
                () -> Await.value(uri + " to serve", () -> NbdClient.tryCall(uri, request)), Thread.ofVirtual()::start);
        return answer.orTimeout(Await.LIMIT.toSeconds(), TimeUnit.SECONDS).join();
    }
}
