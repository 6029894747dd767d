package io.keelson.agent.transport;

import io.keelson.engine.host.Loop;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/// One timer for all links, which runs while there are any. How late it fires is how long this process has stalled.
final class Ticker {
    /// The first handshakes load classes on the loop.
    private static final long WARM_UP_NANOS = Duration.ofSeconds(3).toNanos();

    /// A longer stall counts as this long: it was a hang, unless it keeps happening.
    private static final long LONGEST_STALL_NANOS = Duration.ofSeconds(1).toNanos();

    interface Listener {
        /// Returns the time within which it needs the next tick.
        ///
        /// @param beat whether heartbeats are due
        long tick(long nowNanos, long stallNanos, boolean beat);
    }

    private final Loop loop;
    private final Delays stalls;
    private final Set<Listener> listeners = new LinkedHashSet<>();
    private boolean running;
    private long ranNanos;
    private long beatNanos;

    Ticker(Loop loop) {
        this.loop = loop;
        this.stalls = new Delays(loop.nowNanos());
    }

    Delays stalls() {
        return stalls;
    }

    void add(Listener listener) {
        listeners.add(listener);
        if (!running) {
            running = true;
            beatNanos = loop.nowNanos() + SilenceLimit.HEARTBEAT_NANOS;
            schedule(SilenceLimit.HEARTBEAT_NANOS);
        }
    }

    void remove(Listener listener) {
        listeners.remove(listener);
    }

    private void schedule(long delayNanos) {
        long dueNanos = loop.nowNanos() + delayNanos;
        ranNanos += delayNanos;
        loop.after(Duration.ofNanos(delayNanos), () -> tick(dueNanos));
    }

    private void tick(long dueNanos) {
        long nowNanos = loop.nowNanos();
        long stallNanos = Math.max(0, nowNanos - dueNanos);
        if (ranNanos > WARM_UP_NANOS) {
            stalls.add(Math.min(stallNanos, LONGEST_STALL_NANOS), nowNanos);
        }
        boolean beat = nowNanos - beatNanos >= 0;
        if (beat) {
            beatNanos = nowNanos + SilenceLimit.HEARTBEAT_NANOS;
        }
        long delayNanos = beatNanos - nowNanos;
        for (Listener listener : List.copyOf(listeners)) {
            if (listeners.contains(listener)) {
                delayNanos = Math.min(delayNanos, listener.tick(nowNanos, stallNanos, beat));
            }
        }
        running = !listeners.isEmpty();
        if (running) {
            schedule(delayNanos);
        }
    }
}
