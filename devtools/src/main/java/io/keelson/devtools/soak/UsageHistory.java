package io.keelson.devtools.soak;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// What one process held over time. The first quarter of its life is warm-up; the median of the second is compared
/// with that of the last.
final class UsageHistory {
    static final Duration LONG_ENOUGH = Duration.ofMinutes(10);

    private static final int QUARTERS = 4;

    private final String name;
    private final List<Sample> samples = new ArrayList<>();

    record Sample(Duration time, double residentMebibytes, double heapMebibytes, long descriptors, long threads) {}

    /// The allowances cover what comes and goes: compiled code, WAL segments, and the threads of pools.
    private enum Measure {
        RESIDENT("MiB resident", 32),
        HEAP("MiB of live heap", 4),
        DESCRIPTORS("descriptors", 16),
        THREADS("threads", 10);

        final String unit;
        final int allowance;

        Measure(String unit, int allowance) {
            this.unit = unit;
            this.allowance = allowance;
        }

        double of(Sample sample) {
            return switch (this) {
                case RESIDENT -> sample.residentMebibytes;
                case HEAP -> sample.heapMebibytes;
                case DESCRIPTORS -> (double) sample.descriptors;
                case THREADS -> (double) sample.threads;
            };
        }
    }

    UsageHistory(String name) {
        this.name = name;
    }

    void add(Sample sample) {
        samples.add(sample);
    }

    boolean hasTrend() {
        return samples.size() >= QUARTERS;
    }

    boolean isLongEnough() {
        return hasTrend() && length().compareTo(LONG_ENOUGH) >= 0;
    }

    Stream<String> growths() {
        return Stream.of(Measure.values())
                .filter(measure -> isLongEnough() && median(measure, 3) - median(measure, 1) > measure.allowance)
                .map(measure -> name + " grew from " + trend(measure));
    }

    @Override
    public String toString() {
        return Stream.of(Measure.values())
                .map(this::trend)
                .collect(Collectors.joining(", ", "%s, over %d minutes: ".formatted(name, length().toMinutes()), ""));
    }

    private Duration length() {
        return samples.getLast().time.minus(samples.getFirst().time);
    }

    private String trend(Measure measure) {
        return "%.0f to %.0f %s".formatted(median(measure, 1), median(measure, 3), measure.unit);
    }

    private double median(Measure measure, int quarter) {
        double[] values =
                samples.subList(quarter * samples.size() / QUARTERS, (quarter + 1) * samples.size() / QUARTERS).stream()
                        .mapToDouble(measure::of)
                        .sorted()
                        .toArray();
        return values[values.length / 2];
    }
}
