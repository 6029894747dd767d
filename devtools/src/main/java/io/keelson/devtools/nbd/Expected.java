package io.keelson.devtools.nbd;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/// What a volume must hold: every acknowledged write, and of each unanswered one any whole sectors.
final class Expected {
    private static final int SECTOR_BYTES = 512;

    private final byte[] content;
    private final List<Request> unanswered = new ArrayList<>();

    Expected(int size) {
        content = new byte[size];
    }

    int size() {
        return content.length;
    }

    /// Requests that are in flight together must not overlap, since NBD does not order them.
    void sent(Request request) {
        unanswered.add(request);
    }

    void acknowledged(Request request) {
        unanswered.removeIf(candidate -> candidate.offset() == request.offset());
        System.arraycopy(bytesOf(request), 0, content, (int) request.offset(), request.length());
    }

    boolean overlapsUnanswered(Request request) {
        return unanswered.stream()
                .anyMatch(other -> request.offset() < other.offset() + other.length()
                        && other.offset() < request.offset() + request.length());
    }

    int unansweredCount() {
        return unanswered.size();
    }

    /// Checks the whole volume. What it shows of unanswered writes is expected from then on.
    void settle(byte[] volume) {
        for (Request request : unanswered) {
            byte[] written = bytesOf(request);
            int start = (int) request.offset();
            for (int from = start; from < start + request.length(); ) {
                int to = Math.min(start + request.length(), (from / SECTOR_BYTES + 1) * SECTOR_BYTES);
                if (Arrays.equals(volume, from, to, written, from - start, to - start)) {
                    System.arraycopy(volume, from, content, from, to - from);
                }
                from = to;
            }
        }
        unanswered.clear();
        check(0, ByteBuffer.wrap(volume));
    }

    void check(int offset, ByteBuffer read) {
        int wrong = read.mismatch(ByteBuffer.wrap(content, offset, read.remaining()));
        if (wrong >= 0) {
            throw new AssertionError("Byte %d (block %d) is %d, but %d was acknowledged."
                    .formatted(offset + wrong, (offset + wrong) / 4096, read.get(wrong), content[offset + wrong]));
        }
    }

    private static byte[] bytesOf(Request request) {
        return request.data().hasRemaining() ? request.data().array() : new byte[request.length()];
    }
}
