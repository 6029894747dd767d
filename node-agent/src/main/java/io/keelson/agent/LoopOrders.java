package io.keelson.agent;

import io.keelson.agent.cluster.Orders;
import io.keelson.agent.device.Devices;
import io.keelson.agent.node.Node;
import io.keelson.agent.transport.Peer;
import io.keelson.agent.transport.TlsNetwork;
import io.keelson.authority.Authority;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/// Carries the cluster's orders over to the loop.
record LoopOrders(
        Executor loop,
        Node node,
        TlsNetwork network,
        PeerFile peers,
        @Nullable Devices devices) implements Orders {
    @Override
    public void apply(Authority authority) {
        loop.execute(() -> node.apply(authority));
        if (devices != null) {
            devices.authoritySeen(authority);
        }
    }

    @Override
    public CompletableFuture<?> destroy(String volumeId, String replica) {
        var done = new CompletableFuture<@Nullable Void>();
        loop.execute(() -> node.destroy(
                volumeId,
                replica,
                failure -> failure.ifPresentOrElse(done::completeExceptionally, () -> done.complete(null))));
        return done;
    }

    @Override
    public void cancelSession(String volumeId, long epoch, long session) {
        loop.execute(() -> node.cancelSession(volumeId, epoch, session));
    }

    @Override
    public void peerChanged(String name, Peer peer) {
        peers.put(name, peer);
        Map<String, Peer> all = peers.peers();
        loop.execute(() -> network.directory(all));
    }
}
