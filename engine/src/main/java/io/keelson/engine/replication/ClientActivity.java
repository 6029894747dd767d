package io.keelson.engine.replication;

import io.keelson.engine.host.Loop;

/// Whether this node's primaries have clients to yield to.
public final class ClientActivity {
    private static final long RECENT_NANOS = 100_000_000;

    private final Loop loop;
    private long lastNanos;

    public ClientActivity(Loop loop) {
        this.loop = loop;
        this.lastNanos = loop.nowNanos() - RECENT_NANOS;
    }

    void note() {
        lastNanos = loop.nowNanos();
    }

    boolean isRecent() {
        return loop.nowNanos() - lastNanos < RECENT_NANOS;
    }
}
