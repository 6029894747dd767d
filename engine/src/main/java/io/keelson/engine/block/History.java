package io.keelson.engine.block;

import io.keelson.authority.Position;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/// Which epoch each record of a log was written in, from `firstLsn` to the head.
///
/// @param ends the last position of each epoch, oldest first
public record History(long firstLsn, List<Position> ends) {
    public History {
        Encoding.require(!ends.isEmpty() && ends.getFirst().lsn() >= firstLsn, "a history is empty");
    }

    /// A history that knows one position.
    public static History at(Position position) {
        return new History(position.lsn(), List.of(position));
    }

    public Position head() {
        return ends.getLast();
    }

    public Position positionAt(long lsn) {
        if (lsn < firstLsn || lsn > head().lsn()) {
            throw new IllegalArgumentException("LSN " + lsn + " is outside " + this);
        }
        return new Position(ends.get(indexOf(lsn)).epoch(), lsn);
    }

    /// One primary writes an epoch, so two logs that hold a position agree on everything up to it.
    public boolean holds(Position position) {
        return position.lsn() >= firstLsn
                && position.lsn() <= head().lsn()
                && ends.get(indexOf(position.lsn())).epoch() == position.epoch();
    }

    /// The last position that both logs are known to hold.
    public Optional<Position> sharedWith(History other) {
        for (Position theirs : other.ends.reversed()) {
            for (Position ours : ends.reversed()) {
                var candidate = new Position(ours.epoch(), Math.min(ours.lsn(), theirs.lsn()));
                if (ours.epoch() == theirs.epoch() && holds(candidate) && other.holds(candidate)) {
                    return Optional.of(candidate);
                }
            }
        }
        return Optional.empty();
    }

    public History since(long lsn) {
        return new History(lsn, List.copyOf(ends.subList(indexOf(lsn), ends.size())));
    }

    public History upTo(long lsn) {
        return withEnd(indexOf(lsn), positionAt(lsn));
    }

    public History extendedTo(Position next) {
        if (next.lsn() != head().lsn() + 1 || next.epoch() < head().epoch()) {
            throw new IllegalStateException(next + " cannot follow " + head());
        }
        return withEnd(next.epoch() == head().epoch() ? ends.size() - 1 : ends.size(), next);
    }

    /// Forgets all but the last `epochs` epochs.
    public History trimmedTo(int epochs) {
        int first = ends.size() - epochs;
        return first <= 0 ? this : since(ends.get(first).lsn());
    }

    private History withEnd(int kept, Position end) {
        var next = new ArrayList<Position>(kept + 1);
        next.addAll(ends.subList(0, kept));
        next.add(end);
        return new History(firstLsn, next);
    }

    private int indexOf(long lsn) {
        int index = ends.size() - 1;
        while (index > 0 && ends.get(index - 1).lsn() >= lsn) {
            index--;
        }
        return index;
    }

    public static void write(ByteBuf out, History history) {
        Encoding.writeList(out.writeLong(history.firstLsn), history.ends, Encoding::writePosition);
    }

    public static History read(ByteBuf in) {
        var history = new History(in.readLong(), Encoding.readList(in, Encoding::readPosition));
        var last = new Position(-1, history.firstLsn - 1);
        for (Position end : history.ends) {
            Encoding.require(
                    end.epoch() > last.epoch() && end.lsn() > last.lsn() && history.firstLsn >= 0,
                    "a history is out of order");
            last = end;
        }
        return history;
    }
}
