package io.keelson.engine.simulation;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/// What came of many seeds. Threads may share it.
final class Tally {
    private final Map<Path, Integer> runsByPath = new EnumMap<>(Path.class);
    private final Map<Long, AssertionError> failures = new TreeMap<>();
    private int passed;

    Optional<AssertionError> run(long seed) {
        try {
            pass(Simulation.run(seed, null));
            return Optional.empty();
        } catch (AssertionError failure) {
            fail(seed, failure);
            return Optional.of(failure);
        }
    }

    private synchronized void pass(Set<Path> reached) {
        passed++;
        reached.forEach(path -> runsByPath.merge(path, 1, Integer::sum));
    }

    private synchronized void fail(long seed, AssertionError failure) {
        failures.put(seed, failure);
    }

    synchronized List<AssertionError> failures() {
        return List.copyOf(failures.values());
    }

    synchronized List<Long> failedSeeds() {
        return List.copyOf(failures.keySet());
    }

    synchronized List<Path> unreached() {
        return Stream.of(Path.values())
                .filter(path -> !runsByPath.containsKey(path))
                .toList();
    }

    @Override
    public synchronized String toString() {
        var text = new StringBuilder("Runs that reached each path:\n");
        for (Path path : Path.values()) {
            text.append("%8d  %s%n".formatted(runsByPath.getOrDefault(path, 0), path));
        }
        return text
                + "%d passed, %d failed, %d paths never reached, "
                        .formatted(passed, failures.size(), unreached().size());
    }
}
