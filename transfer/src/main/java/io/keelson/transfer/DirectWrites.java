package io.keelson.transfer;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/// Writes past the page cache, while the caller goes on. Filling the cache with an image would cost more than
/// decrypting it, and leave all the disk's work to the last sync.
final class DirectWrites implements Closeable {
    private static final int IN_FLIGHT = 4;

    private final FileChannel channel;
    private final ExecutorService threads =
            Executors.newFixedThreadPool(IN_FLIGHT, Thread.ofPlatform().daemon().factory());
    private final Deque<Future<ByteBuffer>> pending = new ArrayDeque<>();

    private DirectWrites(FileChannel channel) {
        this.channel = channel;
    }

    /// Absent where the filesystem cannot do that for single blocks.
    static Optional<DirectWrites> to(Path file) {
        try {
            return Files.getFileStore(file).getBlockSize() > ImageSegment.BLOCK_BYTES
                    ? Optional.empty()
                    : Optional.of(new DirectWrites(FileChannel.open(
                            file, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS, directOption())));
        } catch (IOException | UnsupportedOperationException | ReflectiveOperationException _) {
            return Optional.empty();
        }
    }

    /// By name, since the compiler has a warning for it that cannot be suppressed.
    private static OpenOption directOption() throws ReflectiveOperationException {
        return (OpenOption) Class.forName("com.sun.nio.file.ExtendedOpenOption")
                .getField("DIRECT")
                .get(null);
    }

    /// Consumes whole blocks, at most a segment of them. A failure shows in a later call.
    void write(long offset, ByteBuffer data) throws IOException {
        ByteBuffer copy = pending.size() < IN_FLIGHT
                ? ByteBuffer.allocateDirect(ImageSegment.BYTES + ImageSegment.BLOCK_BYTES)
                        .alignedSlice(ImageSegment.BLOCK_BYTES)
                : awaitOldest();
        copy.clear().put(data).flip();
        pending.addLast(threads.submit(() -> {
            while (copy.hasRemaining()) {
                channel.write(copy, offset + copy.position());
            }
            return copy;
        }));
    }

    void drain() throws IOException {
        while (!pending.isEmpty()) {
            awaitOldest();
        }
    }

    private ByteBuffer awaitOldest() throws IOException {
        try {
            return pending.removeFirst().get();
        } catch (ExecutionException failure) {
            throw failure.getCause() instanceof IOException cause ? cause : new IOException(failure);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while writing");
        }
    }

    /// The threads end with the process, so a write that races with this fails as any other does.
    @Override
    public void close() throws IOException {
        channel.close();
    }
}
