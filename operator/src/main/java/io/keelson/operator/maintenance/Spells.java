package io.keelson.operator.maintenance;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/// For how long each of some names has been in a state without a break, as far as this operator has watched.
final class Spells {
    private final Map<String, Instant> since = new HashMap<>();
    private Instant now = Instant.MIN;

    /// @param names all that are in the state now
    void observe(Set<String> names, Instant now) {
        this.now = now;
        since.keySet().retainAll(names);
        names.forEach(name -> since.putIfAbsent(name, now));
    }

    boolean hasLasted(String name, Duration duration) {
        Instant start = since.get(name);
        return start != null && !now.isBefore(start.plus(duration));
    }
}
