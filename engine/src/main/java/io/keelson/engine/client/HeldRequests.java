package io.keelson.engine.client;

import io.keelson.engine.wire.Outcome;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/// The pieces that no primary has answered yet, and the order in which they go out (T2).
final class HeldRequests {
    private final long windowBytes;
    private final Deque<Piece> unsent = new ArrayDeque<>();
    private final Deque<Piece> sentWrites = new ArrayDeque<>();
    private final Map<Long, Piece> sentReads = new LinkedHashMap<>();
    /// Writes that no primary has stored, for lack of room. All else passes them, as NBD allows: none is answered
    /// yet.
    private final Deque<Piece> parked = new ArrayDeque<>();
    private boolean awaitsRoom;
    private long sentBytes;
    private long lastId;
    /// The writes, first in line, that an earlier connection may have stored already. Nothing else goes out until
    /// they are acknowledged: a read in between could see a later one of them, and then an earlier one again.
    private int doubtfulWrites;

    HeldRequests(long windowBytes) {
        this.windowBytes = windowBytes;
    }

    void add(Piece piece) {
        unsent.addLast(piece);
    }

    boolean awaitsRoom() {
        return awaitsRoom;
    }

    void roomFound() {
        awaitsRoom = false;
    }

    boolean canSend() {
        if (doubtfulWrites > 0) {
            return sentWrites.size() < doubtfulWrites && sentBytes < windowBytes;
        }
        while (awaitsRoom && !unsent.isEmpty() && unsent.getFirst().operation.needsRoom()) {
            parked.addLast(unsent.removeFirst());
        }
        return !next().isEmpty() && sentBytes < windowBytes;
    }

    int doubtfulWrites() {
        return doubtfulWrites;
    }

    Piece takeForSending() {
        Piece piece = next().removeFirst();
        piece.id = ++lastId;
        sentBytes += piece.operation.weight();
        if (piece.writes()) {
            sentWrites.addLast(piece);
        } else {
            sentReads.put(piece.id, piece);
        }
        return piece;
    }

    /// Returns false, and takes nothing from it, if the outcome does not fit the request.
    boolean answer(long id, Outcome outcome) {
        if (outcome instanceof Outcome.Committed) {
            while (!sentWrites.isEmpty() && sentWrites.getFirst().id <= id) {
                finish(sentWrites.removeFirst(), outcome);
            }
            return true;
        }
        if (outcome instanceof Outcome.NoRoom) {
            return doubtfulWrites == 0 && park(id);
        }
        Piece read = sentReads.get(id);
        if (read != null && !read.fits(outcome)) {
            return false;
        }
        if (read != null) {
            sentReads.remove(id);
            finish(read, outcome);
        } else if (outcome instanceof Outcome.Damaged) {
            sentWrites.stream().filter(write -> write.id == id).findFirst().ifPresent(write -> {
                sentWrites.remove(write);
                finish(write, outcome);
            });
        }
        return true;
    }

    /// The connection has ended: all that it left unanswered goes out again, the writes first and in their order.
    void takeBack() {
        while (sentWrites.size() < doubtfulWrites) {
            sentWrites.addLast(unsent.removeFirst());
        }
        doubtfulWrites = sentWrites.size();
        List.copyOf(sentReads.values()).reversed().forEach(unsent::addFirst);
        sentWrites.reversed().forEach(unsent::addFirst);
        sentReads.clear();
        sentWrites.clear();
        sentBytes = 0;
    }

    void failAll(BlockDevice.Failure failure) {
        takeBack();
        doubtfulWrites = 0;
        unsent.addAll(parked);
        parked.clear();
        while (!unsent.isEmpty()) {
            unsent.removeFirst().fail(failure);
        }
    }

    private Deque<Piece> next() {
        return doubtfulWrites > 0 || awaitsRoom || parked.isEmpty() ? unsent : parked;
    }

    private boolean park(long id) {
        Piece write =
                sentWrites.stream().filter(sent -> sent.id == id).findFirst().orElse(null);
        if (write == null) {
            return false;
        }
        sentWrites.remove(write);
        sentBytes -= write.operation.weight();
        parked.addLast(write);
        awaitsRoom = true;
        return true;
    }

    private void finish(Piece piece, Outcome outcome) {
        sentBytes -= piece.operation.weight();
        if (piece.writes() && doubtfulWrites > 0) {
            doubtfulWrites--;
        }
        piece.answer(outcome);
    }
}
