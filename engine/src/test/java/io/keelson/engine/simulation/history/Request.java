package io.keelson.engine.simulation.history;

import io.keelson.engine.simulation.history.Cells.Span;
import java.util.Arrays;

/// One request of a client, and what came of it. Its times are ticks of the [RequestHistory].
public final class Request {
    /// The answer time of a request that failed or was never answered. Such a write may or may not have been stored.
    static final long NEVER = Long.MAX_VALUE;
    /// What an allocation query learns of a cell that is not in a hole.
    public static final int UNKNOWN = -2;

    final boolean write;
    final Span span;
    final long sent;
    long answered = NEVER;
    private final int written;
    private int[] seen;

    Request(boolean write, Span span, int written, long sent) {
        this.write = write;
        this.span = span;
        this.written = written;
        this.sent = sent;
    }

    public boolean answered() {
        return answered != NEVER;
    }

    /// What a write stores in, or an answered read found in, one cell of its span.
    public int value(int cell) {
        return write ? written : seen[cell - span.first()];
    }

    void saw(int[] values) {
        seen = values;
    }

    @Override
    public String toString() {
        String kind = write ? "write of " + written : "read";
        String outcome = answered() ? " answered " + Arrays.toString(seen) : "";
        return "request " + sent + ": " + kind + " in cells " + span.first() + " to " + (span.end() - 1) + outcome;
    }

    String describe(int cell) {
        return (write ? "write " : "read ") + value(cell) + " [" + sent + ", " + (answered() ? answered : "never")
                + "]";
    }
}
