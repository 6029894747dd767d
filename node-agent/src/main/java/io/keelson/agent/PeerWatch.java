package io.keelson.agent;

import io.keelson.engine.host.Loop;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/// Reports the peers that have had no link for some seconds, which is the evidence on which pods are evicted from a
/// lost node. A link that is merely being made does not count.
final class PeerWatch {
    private static final Duration PERIOD = Duration.ofSeconds(1);
    private static final int MISSES_TO_REPORT = 4;

    private final Loop loop;
    private final Supplier<Set<String>> unlinked;
    private final Consumer<List<String>> listener;
    private final Map<String, Integer> misses = new HashMap<>();
    private List<String> reported = List.of();

    PeerWatch(Loop loop, Supplier<Set<String>> unlinked, Consumer<List<String>> listener) {
        this.loop = loop;
        this.unlinked = unlinked;
        this.listener = listener;
    }

    /// Call it once, on the loop; it repeats by itself.
    void check() {
        Set<String> now = unlinked.get();
        misses.keySet().retainAll(now);
        List<String> unreachable = now.stream()
                .sorted()
                .filter(node -> misses.merge(node, 1, Integer::sum) >= MISSES_TO_REPORT)
                .toList();
        if (!unreachable.equals(reported)) {
            reported = unreachable;
            listener.accept(unreachable);
        }
        loop.after(PERIOD, this::check);
    }
}
