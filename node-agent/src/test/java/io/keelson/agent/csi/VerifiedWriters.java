package io.keelson.agent.csi;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Threads that overwrite blocks of their own files durably, and remember what each block must hold.
final class VerifiedWriters {
    private static final int FILES = 4;
    private static final int BLOCKS = 64;
    private static final int BLOCK_BYTES = 4096;

    private final Path directory;
    private final byte[][] expected = new byte[FILES][BLOCKS * BLOCK_BYTES];
    private final List<AtomicLong> written =
            Stream.generate(AtomicLong::new).limit(FILES).toList();
    private final List<CompletableFuture<Void>> threads;
    private volatile boolean stopping;

    VerifiedWriters(Path directory) {
        this.directory = directory;
        threads = IntStream.range(0, FILES)
                .mapToObj(file -> CompletableFuture.runAsync(() -> write(file), work -> new Thread(work).start()))
                .toList();
    }

    private void write(int file) {
        var random = new SplittableRandom(file);
        var block = new byte[BLOCK_BYTES];
        try (var channel = FileChannel.open(
                path(file), StandardOpenOption.CREATE, StandardOpenOption.WRITE, StandardOpenOption.DSYNC)) {
            channel.write(ByteBuffer.wrap(expected[file]));
            while (!stopping) {
                int offset = random.nextInt(BLOCKS) * BLOCK_BYTES;
                random.nextBytes(block);
                channel.write(ByteBuffer.wrap(block), offset);
                System.arraycopy(block, 0, expected[file], offset, BLOCK_BYTES);
                written.get(file).incrementAndGet();
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /// Returns when each thread has finished a write that it began after this call. Throws if one has failed.
    void awaitProgress() {
        List<Long> before = written.stream().map(AtomicLong::get).toList();
        GuestScenario.until("every writer goes on", () -> {
            threads.forEach(thread -> thread.getNow(null));
            return IntStream.range(0, FILES).allMatch(file -> written.get(file).get() > before.get(file) + 1);
        });
    }

    void awaitFailure() {
        GuestScenario.until(
                "every writer fails", () -> threads.stream().allMatch(CompletableFuture::isCompletedExceptionally));
    }

    void stop() {
        stopping = true;
        threads.forEach(CompletableFuture::join);
    }

    /// Call it after a new mount, or it reads the page cache.
    void verify() throws IOException {
        for (int file = 0; file < FILES; file++) {
            GuestScenario.check(
                    Arrays.equals(Files.readAllBytes(path(file)), expected[file]),
                    path(file) + " holds what was written");
        }
    }

    private Path path(int file) {
        return directory.resolve("file" + file);
    }
}
