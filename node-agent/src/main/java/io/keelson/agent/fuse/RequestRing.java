package io.keelson.agent.fuse;

import io.keelson.agent.nbd.Nbd;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/// The unanswered requests of a device, as NBD sends them, so that they can be sent again on a new connection.
///
/// Its memory is fixed: the kernel may be writing to the device because it has none left.
final class RequestRing {
    private final ByteBuffer bytes;

    /// Oldest first, which is also their order in the ring.
    private final SequencedMap<Long, Entry> unanswered = new LinkedHashMap<>();
    private final Deque<Entry> unsent = new ArrayDeque<>();

    /// Of the first in [#unsent].
    private int sentBytes;

    private record Entry(DeviceRequest request, int start, int end) {}

    RequestRing(ByteBuffer bytes) {
        this.bytes = bytes;
    }

    boolean isEmpty() {
        return unanswered.isEmpty();
    }

    boolean hasRoom(int dataBytes) {
        return place(dataBytes) >= 0;
    }

    void add(DeviceRequest request, ByteBuffer data) {
        int start = place(data.remaining());
        int end = request.encodeInto(bytes.position(start)).put(data).position();
        var entry = new Entry(request, start, end);
        unanswered.put(request.id(), entry);
        unsent.addLast(entry);
    }

    boolean hasUnsent() {
        return !unsent.isEmpty();
    }

    /// The next bytes to send: those of as many requests as lie side by side.
    ByteBuffer nextUnsent() {
        int start = unsent.getFirst().start;
        int end = start;
        for (Entry entry : unsent) {
            if (entry.start != end) {
                break;
            }
            end = entry.end;
        }
        return bytes.slice(start + sentBytes, end - start - sentBytes);
    }

    void noteSent(int count) {
        sentBytes += count;
        while (!unsent.isEmpty() && sentBytes >= unsent.getFirst().end - unsent.getFirst().start) {
            Entry entry = unsent.removeFirst();
            sentBytes -= entry.end - entry.start;
        }
    }

    /// Starts over, for a new connection.
    void rewind() {
        sentBytes = 0;
        unsent.clear();
        unsent.addAll(unanswered.values());
    }

    Optional<DeviceRequest> find(long id) {
        return Optional.ofNullable(unanswered.get(id)).map(Entry::request);
    }

    void remove(DeviceRequest answered) {
        unanswered.remove(answered.id());
    }

    List<DeviceRequest> removeAll() {
        List<DeviceRequest> all =
                unanswered.values().stream().map(Entry::request).toList();
        unanswered.clear();
        rewind();
        return all;
    }

    /// Where a request would start, or -1.
    private int place(int dataBytes) {
        int length = Nbd.REQUEST_HEADER_BYTES + dataBytes;
        if (isEmpty()) {
            return 0;
        }
        int oldest = unanswered.firstEntry().getValue().start;
        int end = unanswered.lastEntry().getValue().end;
        if (end <= oldest) {
            return oldest - end >= length ? end : -1;
        }
        if (bytes.capacity() - end >= length) {
            return end;
        }
        return oldest >= length ? 0 : -1;
    }
}
