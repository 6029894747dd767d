package io.keelson.operator.node;

import io.keelson.crds.StorageNode;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/// Finds the nodes whose heartbeat has stood still for a whole timeout of unbroken watching. Time in which the
/// operator could not look does not count, since the agents may have been just as unable to reach the API server.
final class HeartbeatMonitor {
    static final Duration TIMEOUT = StorageNode.HEARTBEAT.multipliedBy(5);

    private static final Duration LONGEST_GAP = StorageNode.HEARTBEAT.multipliedBy(2);

    private final Map<String, Beat> beats = new HashMap<>();
    private Instant lastLook = Instant.MIN;

    private record Beat(String value, Instant firstSeen) {}

    /// @param values of every node, a value that changes with each beat
    /// @return the silent nodes, each with the time of its last sign of life
    Map<String, Instant> observe(Map<String, String> values, Instant now) {
        if (now.isAfter(lastLook.plus(LONGEST_GAP))) {
            beats.clear();
        }
        lastLook = now;
        beats.keySet().retainAll(values.keySet());
        var silent = new HashMap<String, Instant>();
        values.forEach((node, value) -> {
            Beat beat = beats.merge(
                    node, new Beat(value, now), (known, fresh) -> known.value().equals(value) ? known : fresh);
            if (!now.isBefore(beat.firstSeen().plus(TIMEOUT))) {
                silent.put(node, beat.firstSeen());
            }
        });
        return silent;
    }
}
