package io.keelson.agent.rpc;

import io.grpc.ManagedChannel;
import io.keelson.agent.device.Device;
import io.keelson.agent.rpc.wire.MounterGrpc;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/// What the agent asks of the mounter.
public record MounterClient(UnixGrpc grpc, Path socket) {
    /// The snapshot that it is for waits no longer.
    private static final Duration FLUSH_LIMIT = Duration.ofSeconds(30);

    /// Does not block. It waits for a mounter that is starting.
    public CompletableFuture<?> flush(Device device) {
        return CompletableFuture.runAsync(
                () -> {
                    ManagedChannel channel = grpc.connect(socket);
                    try {
                        var _ = MounterGrpc.newBlockingStub(channel)
                                .withWaitForReady()
                                .withDeadlineAfter(FLUSH_LIMIT)
                                .flush(Messages.encode(device));
                    } finally {
                        channel.shutdownNow();
                    }
                },
                Thread.ofPlatform().name("flush").daemon()::start);
    }
}
