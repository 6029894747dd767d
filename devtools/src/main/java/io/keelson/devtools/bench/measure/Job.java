package io.keelson.devtools.bench.measure;

import java.util.List;
import java.util.stream.Stream;

/// A load for fio.
///
/// @param letter of one of the eight; empty for any other
public record Job(String letter, String description, String pattern, String size, int depth, List<String> extras) {
    public static final Job A = new Job("a", "4K write + flush, depth 1", "randwrite", "4k", 1, List.of("--fsync=1"));
    public static final Job B = new Job("b", "4K writes, depth 32, flush each 32", "randwrite", "4k", 32, List.of());
    public static final Job C = new Job("c", "4K writes, depth 32", "randwrite", "4k", 32, List.of());
    public static final Job D = new Job("d", "4K reads, depth 32", "randread", "4k", 32, List.of());
    public static final Job E = new Job("e", "4K reads, depth 1", "randread", "4k", 1, List.of());
    public static final Job F = new Job("f", "1M writes, depth 8", "write", "1m", 8, List.of());
    public static final Job G = new Job("g", "1M reads, depth 8", "read", "1m", 8, List.of());
    public static final Job H = new Job("h", "70/30 mix, depth 16", "randrw", "4k", 16, List.of("--rwmixread=70"));
    public static final List<Job> EIGHT = List.of(A, B, C, D, E, F, G, H);

    public static Job random(String description, String pattern, String size, String... extras) {
        return new Job("", description + ", depth 32", pattern, size, 32, List.of(extras));
    }

    public String title() {
        return "%s %s (%s)".formatted(letter, description, unit()).strip();
    }

    /// A sequential job's requests are of 1 MiB, so its rate is their number too.
    public String unit() {
        return pattern.startsWith("rand") ? "IOPS" : "MiB/s";
    }

    public List<String> options() {
        return Stream.concat(Stream.of("--rw=" + pattern, "--bs=" + size, "--iodepth=" + depth), extras.stream())
                .toList();
    }

    public boolean writes() {
        return !pattern.endsWith("read");
    }
}
