package io.keelson.engine.wire;

/// Sends to any node, this one included.
public interface Outbox {
    void send(String node, Envelope envelope);

    /// For what nothing waits on: it may be held for a moment, and go with what follows. The order stays.
    void sendUnhurried(String node, Envelope envelope);

    /// Whether the link broke or, after a time, never came up.
    boolean isUnreachable(String node);

    boolean isConnected(String node);
}
