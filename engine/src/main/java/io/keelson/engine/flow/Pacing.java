package io.keelson.engine.flow;

import io.keelson.engine.host.Loop;

/// How much the volumes of one node may have under way, given its memory and its clients.
public final class Pacing {
    private static final long RECENT_NANOS = 100_000_000;

    private final Loop loop;
    private final ReplicationSettings settings;
    private long lastRequestNanos;

    public Pacing(Loop loop, ReplicationSettings settings) {
        this.loop = loop;
        this.settings = settings;
        this.lastRequestNanos = loop.nowNanos() - RECENT_NANOS;
    }

    public Loop loop() {
        return loop;
    }

    public ReplicationSettings settings() {
        return settings;
    }

    public void noteClientRequest() {
        lastRequestNanos = loop.nowNanos();
    }

    /// Whether background work has clients to yield to.
    public boolean hasActiveClients() {
        return loop.nowNanos() - lastRequestNanos < RECENT_NANOS;
    }

    /// Whether a volume that holds this much for a replica that is behind may take on no more. Its window alone is no
    /// cap, since a node has hundreds of volumes.
    public boolean mustShed(long backlogBytes) {
        return backlogBytes > settings.frameBytes() / 4 && loop.isShortOfMemory();
    }
}
