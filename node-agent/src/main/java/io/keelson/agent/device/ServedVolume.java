package io.keelson.agent.device;

import io.keelson.agent.nbd.NbdExport;
import io.keelson.engine.client.BlockDevice;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/// An attachment that this agent serves, for use off the loop.
public final class ServedVolume {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    final String name;
    final String volumeId;
    final String attachmentId;
    final Path socket;
    /// For the loop alone.
    final NbdExport export;

    final Object opening = new Object();
    volatile long servingEpoch;

    private final Executor loop;
    private final BlockDevice device;

    /// Made on the loop.
    public ServedVolume(Executor loop, String volumeId, String attachmentId, BlockDevice device, NbdExport export) {
        this.name = device.volumeName();
        this.volumeId = volumeId;
        this.attachmentId = attachmentId;
        this.socket = export.path();
        this.loop = loop;
        this.device = device;
        this.export = export;
    }

    public long sizeBytes() {
        return CompletableFuture.supplyAsync(device::sizeBytes, loop).join();
    }

    /// Whether the volume's replicated map of blocks has none that holds data.
    public boolean isEmpty() throws IOException {
        long size = sizeBytes();
        for (long offset = 0; offset < size; ) {
            long from = offset;
            List<BlockDevice.Run> runs = request(done -> device.allocation(from, size - from, done));
            if (runs.isEmpty() || !runs.stream().allMatch(BlockDevice.Run::hole)) {
                return false;
            }
            offset += runs.stream().mapToLong(BlockDevice.Run::lengthBytes).sum();
        }
        return true;
    }

    public byte[] read(long offset, int length) throws IOException {
        ByteBuf data = request(done -> device.read(offset, length, done));
        byte[] bytes = ByteBufUtil.getBytes(data);
        data.release();
        return bytes;
    }

    public void write(long offset, byte[] bytes) throws IOException {
        this.<BlockDevice.Done>request(
                done -> device.write(offset, Unpooled.directBuffer(bytes.length).writeBytes(bytes), done));
    }

    public void zero(long offset, long length) throws IOException {
        this.<BlockDevice.Done>request(done -> device.zero(offset, length, done));
    }

    void dropClients() {
        CompletableFuture.runAsync(export::dropClients, loop).join();
    }

    private <T> T request(Consumer<BlockDevice.Completion<T>> send) throws IOException {
        var answer = new CompletableFuture<T>();
        loop.execute(() -> send.accept(new BlockDevice.Completion<T>() {
            @Override
            public void completed(T result) {
                if (!answer.complete(result) && result instanceof ByteBuf unwanted) {
                    unwanted.release();
                }
            }

            @Override
            public void failed(BlockDevice.Failure failure) {
                answer.completeExceptionally(new IOException(
                        switch (failure) {
                            case DETACHED -> "it was detached";
                            case DAMAGED -> "a block failed its checksum";
                        }));
            }
        }));
        try {
            return answer.orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
        } catch (CompletionException failure) {
            String reason = failure.getCause() instanceof IOException cause
                    ? cause.getMessage()
                    : "no answer in " + TIMEOUT.toSeconds() + " s";
            throw new IOException(
                    "Volume %s is not serving: %s. See: kubectl describe kvol %s".formatted(name, reason, name),
                    failure);
        }
    }
}
