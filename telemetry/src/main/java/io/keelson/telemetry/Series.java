package io.keelson.telemetry;

import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// The samples of one scrape. Nothing is registered or kept between scrapes, so a series ends with its subject, and
/// costs nothing until it is asked for.
public final class Series {
    private static final String COUNTER_SUFFIX = "_total";

    private final Map<String, GaugeSnapshot.Builder> gauges = new HashMap<>();
    private final Map<String, CounterSnapshot.Builder> counters = new HashMap<>();
    private final Map<String, HistogramSnapshot.Builder> histograms = new HashMap<>();

    /// A repeated series would fail the whole scrape, as when a volume's name is used again while the old one ends.
    private final Set<Key> taken = new HashSet<>();

    private record Key(String name, Labels labels) {}

    /// A subject with no labels yet.
    public Subject all() {
        return new Subject(Labels.EMPTY);
    }

    /// A volume with no claim has empty labels for it, which keep Prometheus from adding its target's `namespace`.
    ///
    /// @param claim `namespace/name`
    public Subject volume(String name, @Nullable String claim) {
        String key = claim == null ? "" : claim;
        int slash = key.indexOf('/');
        return new Subject(Labels.of(
                "volume", name, "namespace", key.substring(0, Math.max(slash, 0)), "claim", key.substring(slash + 1)));
    }

    MetricSnapshots snapshots() {
        var all = new ArrayList<MetricSnapshot>();
        gauges.values().forEach(gauge -> all.add(gauge.build()));
        counters.values().forEach(counter -> all.add(counter.build()));
        histograms.values().forEach(histogram -> all.add(histogram.build()));
        return new MetricSnapshots(all);
    }

    /// What some samples are about. They take their names as Prometheus shows them.
    public final class Subject {
        private final Labels labels;

        private Subject(Labels labels) {
            this.labels = labels;
        }

        public Subject with(String label, String value) {
            return new Subject(labels.add(label, value));
        }

        public void gauge(String name, String help, boolean holds) {
            gauge(name, help, holds ? 1 : 0);
        }

        public void gauge(String name, String help, Number value) {
            if (isNew(name)) {
                gauges.computeIfAbsent(
                                name, _ -> GaugeSnapshot.builder().name(name).help(help))
                        .dataPoint(new GaugeDataPointSnapshot(value.doubleValue(), labels, null));
            }
        }

        public void counter(String name, String help, Number value) {
            if (isNew(name)) {
                String family = name.substring(0, name.length() - COUNTER_SUFFIX.length());
                counters.computeIfAbsent(
                                name,
                                _ -> CounterSnapshot.builder().name(family).help(help))
                        .dataPoint(new CounterDataPointSnapshot(value.doubleValue(), labels, null, 0));
            }
        }

        /// @param bounds ascending, and the last is infinite
        /// @param counts for each bound, of the values that are above the one before it
        public void histogram(String name, String help, double[] bounds, long[] counts, double sum) {
            if (isNew(name)) {
                histograms
                        .computeIfAbsent(
                                name,
                                _ -> HistogramSnapshot.builder().name(name).help(help))
                        .dataPoint(HistogramDataPointSnapshot.builder()
                                .labels(labels)
                                .classicHistogramBuckets(ClassicHistogramBuckets.of(bounds, counts))
                                .sum(sum)
                                .build());
            }
        }

        private boolean isNew(String name) {
            return taken.add(new Key(name, labels));
        }
    }
}
