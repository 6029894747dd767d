package io.keelson.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Folders;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/// Writes without pause, one request at a time, each a function of its number alone. So a copy of the volume shows at
/// which write it was made, and can be compared byte for byte with the state after that write.
public final class CountedWriter implements AutoCloseable {
    private static final int SECTOR = 512;
    private static final int MEBIBYTE = 1 << 20;
    private static final int WRITES_AS_PROGRESS = 200;

    private final int size;
    private final CompletableFuture<?> writing;
    private volatile int acknowledged;
    private volatile boolean stopping;

    /// The volume must be empty.
    public CountedWriter(String uri, int size) {
        this.size = size;
        writing =
                CompletableFuture.runAsync(() -> write(uri), Thread.ofPlatform().daemon()::start);
    }

    public int acknowledged() {
        return acknowledged;
    }

    public void awaitProgress() {
        int target = acknowledged + WRITES_AS_PROGRESS;
        Await.until("writes to be acknowledged", () -> acknowledged >= target || writing.isDone());
        assertThat(writing).isNotCompletedExceptionally();
    }

    /// Checks that a volume holds exactly the first writes, and returns how many.
    public int writesIn(String uri) {
        ByteBuffer found = read(uri, 0, size);
        int last = 0;
        for (int offset = 0; offset < size; offset += SECTOR) {
            last = Math.max(last, found.getInt(offset));
        }
        assertThat(last).as("the latest write in the copy").isLessThanOrEqualTo(acknowledged + 1);
        var expected = ByteBuffer.allocate(size);
        for (int number = 1; number <= last; number++) {
            Piece piece = piece(number);
            piece.stamp(expected.slice(piece.offset(), piece.length()));
        }
        assertThat(found.mismatch(expected))
                .as("the first byte that differs from the state after write %d", last)
                .isEqualTo(-1);
        return last;
    }

    public static ByteBuffer read(String uri, long offset, int length) {
        var bytes = ByteBuffer.allocate(length);
        return Folders.unchecked(() -> {
            try (var client = NbdClient.connect(uri)) {
                while (bytes.hasRemaining()) {
                    bytes.put(client.call(
                            Request.read(offset + bytes.position(), Math.min(bytes.remaining(), 4 * MEBIBYTE))));
                }
                return bytes.flip();
            }
        });
    }

    public static void write(String uri, long offset, ByteBuffer data) {
        Folders.unchecked(() -> {
            try (var client = NbdClient.connect(uri)) {
                return client.call(Request.write(offset, data.duplicate()));
            }
        });
    }

    @Override
    public void close() {
        stopping = true;
        assertThat(writing).succeedsWithin(Duration.ofMinutes(1));
    }

    private record Piece(int number, int offset, int length) {
        ByteBuffer stamp(ByteBuffer into) {
            for (int at = 0; at < length; at += 2 * Integer.BYTES) {
                into.putInt(at, number).putInt(at + Integer.BYTES, offset + at);
            }
            return into;
        }
    }

    /// Mostly runs of sectors, and now and then whole chunks, which the store keeps in another way.
    private Piece piece(int number) {
        var random = new SplittableRandom(number);
        boolean large = random.nextInt(40) == 0;
        int length = large ? MEBIBYTE : SECTOR * (1 + random.nextInt(32));
        int alignment = large ? MEBIBYTE : SECTOR;
        return new Piece(number, random.nextInt((size - length) / alignment + 1) * alignment, length);
    }

    private void write(String uri) {
        Folders.unchecked(() -> {
            try (var client = NbdClient.connect(uri)) {
                for (int number = 1; !stopping; number++) {
                    Piece piece = piece(number);
                    client.call(Request.write(piece.offset(), piece.stamp(ByteBuffer.allocate(piece.length()))));
                    acknowledged = number;
                }
                return null;
            }
        });
    }
}
