package io.keelson.agent.cluster;

import io.keelson.agent.transport.Peer;
import io.keelson.authority.Authority;
import java.util.concurrent.CompletableFuture;

/// What the cluster tells this node. Called on any thread; the orders take effect in the sequence of the calls.
public interface Orders {
    void apply(Authority authority);

    CompletableFuture<?> destroy(String volumeId, String replica);

    void cancelSession(String volumeId, long epoch, long session);

    void peerChanged(String node, Peer peer);
}
