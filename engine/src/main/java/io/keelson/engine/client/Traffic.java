package io.keelson.engine.client;

import io.keelson.engine.host.Loop;
import java.util.Arrays;
import java.util.stream.DoubleStream;

/// Counts and times one kind of request to one attachment. It is used on the loop alone, so it needs no lock or
/// atomic, and it allocates only to be read.
public final class Traffic {
    private static final long[] BOUNDS_MICROS = {
        100,
        250,
        500,
        1_000,
        2_500,
        5_000,
        10_000,
        25_000,
        50_000,
        100_000,
        250_000,
        500_000,
        1_000_000,
        2_500_000,
        10_000_000
    };

    public enum Kind {
        READ,
        WRITE,
        /// A trim, or a write of zeroes.
        ZERO
    }

    /// @param bytes of the requests that have ended well
    /// @param ended how many requests took up to each of [#boundsSeconds], and more than the one before
    @SuppressWarnings("ArrayRecordComponent") // It is a copy, and is never compared.
    public record Figures(Kind kind, long waiting, long failed, long bytes, long totalNanos, long[] ended) {
        public boolean isUnused() {
            return waiting == 0 && Arrays.stream(ended).sum() == 0;
        }
    }

    private final Kind kind;
    private final Loop loop;
    private final long[] ended = new long[BOUNDS_MICROS.length + 1];
    private long waiting;
    private long failed;
    private long bytes;
    private long totalNanos;

    Traffic(Kind kind, Loop loop) {
        this.kind = kind;
        this.loop = loop;
    }

    public static double[] boundsSeconds() {
        return DoubleStream.concat(
                        Arrays.stream(BOUNDS_MICROS).mapToDouble(micros -> micros / 1e6),
                        DoubleStream.of(Double.POSITIVE_INFINITY))
                .toArray();
    }

    /// Returns the time to give to [#end].
    long begin() {
        waiting++;
        return loop.turnNanos();
    }

    void end(long beganNanos, long length, boolean succeeded) {
        long nanos = loop.nowNanos() - beganNanos;
        int bucket = 0;
        while (bucket < BOUNDS_MICROS.length && nanos > BOUNDS_MICROS[bucket] * 1000) {
            bucket++;
        }
        ended[bucket]++;
        totalNanos += nanos;
        waiting--;
        if (succeeded) {
            bytes += length;
        } else {
            failed++;
        }
    }

    Figures figures() {
        return new Figures(kind, waiting, failed, bytes, totalNanos, ended.clone());
    }
}
