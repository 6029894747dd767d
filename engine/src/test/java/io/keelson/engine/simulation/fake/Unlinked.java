package io.keelson.engine.simulation.fake;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/// Says which peers have had no link for some seconds, as an agent does, but with no timer that runs for ever.
final class Unlinked {
    private static final long PATIENCE_NANOS = Duration.ofSeconds(3).toNanos();
    private static final Latency LOOK = Latency.upTo(Duration.ofSeconds(1));

    private final Scheduler scheduler;
    private final Map<String, Long> sinceNanos = new TreeMap<>();
    private Consumer<List<String>> listener = _ -> {};
    private List<String> reported = List.of();

    Unlinked(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    void observe(Consumer<List<String>> observer) {
        listener = observer;
    }

    void set(Set<String> peers) {
        if (sinceNanos.keySet().retainAll(peers) && !reported.isEmpty()) {
            scheduler.after(LOOK.next(scheduler), this::look);
        }
        for (String peer : peers) {
            if (sinceNanos.putIfAbsent(peer, scheduler.nowNanos()) == null) {
                scheduler.after(PATIENCE_NANOS + LOOK.next(scheduler), this::look);
            }
        }
    }

    private void look() {
        List<String> overdue = sinceNanos.keySet().stream()
                .filter(peer -> scheduler.nowNanos() - sinceNanos.get(peer) >= PATIENCE_NANOS)
                .toList();
        if (!overdue.equals(reported)) {
            reported = overdue;
            listener.accept(overdue);
        }
    }
}
