package io.keelson.authority;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;

/// The place of a WAL record in a volume's history. A record keeps the epoch that it was written in.
public record Position(
        @JsonPropertyDescription("The epoch that the record was written in.")
        long epoch,

        @JsonPropertyDescription("Its sequence number.") long lsn)
        implements Comparable<Position> {
    /// The position of an empty log.
    public static final Position START = new Position(0, 0);

    @Override
    public int compareTo(Position other) {
        return epoch != other.epoch ? Long.compare(epoch, other.epoch) : Long.compare(lsn, other.lsn);
    }

    public Position max(Position other) {
        return compareTo(other) >= 0 ? this : other;
    }

    @Override
    public String toString() {
        return epoch + ":" + lsn;
    }
}
