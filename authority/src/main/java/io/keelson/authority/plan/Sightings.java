package io.keelson.authority.plan;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

/// For how long this process has seen each of some states without a break.
///
/// A time in a resource comes from another machine's clock, or from this one's before it was set. So waits are
/// measured here, and the stored time only tells one occurrence of a state from the next.
public final class Sightings<K> {
    private final LongSupplier monotonicNanos;
    private final Map<K, Sighting> sightings = new HashMap<>();
    private boolean watching;

    /// @param sawBegin false if the state was there at the first look, and may be of any age
    private record Sighting(long firstNanos, boolean sawBegin) {}

    public Sightings(LongSupplier monotonicNanos) {
        this.monotonicNanos = monotonicNanos;
    }

    /// @param present all the states that hold now
    public synchronized void observe(Collection<? extends K> present) {
        var fresh = new Sighting(monotonicNanos.getAsLong(), watching);
        sightings.keySet().retainAll(Set.copyOf(present));
        present.forEach(state -> sightings.putIfAbsent(state, fresh));
        watching = true;
    }

    /// The least that the state has lasted, whatever any clock says. What takes something away must wait for this.
    public synchronized Duration watched(K state) {
        Sighting sighting = sightings.get(state);
        return Duration.ofNanos(sighting == null ? 0 : monotonicNanos.getAsLong() - sighting.firstNanos());
    }

    public synchronized boolean hasLasted(K state, Duration duration) {
        return sightings.containsKey(state) && watched(state).compareTo(duration) >= 0;
    }

    /// When the state most likely began, by the clock that says `now`. The stored time counts only if the beginning
    /// was not seen, so that a restart does not begin every wait anew.
    public synchronized Instant began(K state, Instant stored, Instant now) {
        Sighting sighting = sightings.get(state);
        Instant firstSeen = now.minusMillis(watched(state).toMillis());
        return (sighting != null && sighting.sawBegin()) || stored.isAfter(firstSeen) ? firstSeen : stored;
    }
}
