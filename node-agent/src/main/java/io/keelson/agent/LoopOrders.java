package io.keelson.agent;

import io.keelson.agent.cluster.Orders;
import io.keelson.agent.transfer.Invitation;
import io.keelson.agent.transfer.TransferPort;
import io.keelson.agent.transport.Peer;
import io.keelson.authority.Authority;
import io.keelson.engine.node.Node;
import io.keelson.engine.repair.ScrubProgress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Carries the cluster's orders over to the loop.
record LoopOrders(
        Executor loop,
        Node node,
        Trust trust,
        TransferPort transfers,
        @Nullable PodDevices pods) implements Orders {
    /// A disk that begins to hang must not keep the threads that other deletions need. The order is given again.
    private static final int DELETION_PATIENCE_SECONDS = 30;

    @Override
    public void listed(Set<String> volumeIds) {
        loop.execute(() -> node.listed(volumeIds));
    }

    @Override
    public void apply(Authority authority, boolean surveyed) {
        loop.execute(() -> node.apply(authority, surveyed));
        if (pods != null) {
            pods.devices().authoritySeen(authority);
        }
    }

    @Override
    public CompletableFuture<?> destroy(String volumeId, String replica) {
        var done = new CompletableFuture<@Nullable Void>();
        loop.execute(() -> node.destroy(
                volumeId,
                replica,
                failure -> failure.ifPresentOrElse(done::completeExceptionally, () -> done.complete(null))));
        return done.orTimeout(DELETION_PATIENCE_SECONDS, TimeUnit.SECONDS);
    }

    @Override
    public CompletableFuture<?> flush(String attachmentId) {
        return pods == null ? CompletableFuture.allOf() : pods.flush(attachmentId);
    }

    @Override
    public void scrub(String volumeId, ScrubProgress from, boolean requested, Consumer<ScrubProgress> listener) {
        loop.execute(() -> node.scrub(volumeId, from, requested, listener));
    }

    @Override
    public void cancelSession(String volumeId, long epoch, long session) {
        loop.execute(() -> node.cancelSession(volumeId, epoch, session));
    }

    @Override
    public void invite(Invitation invitation) {
        loop.execute(() -> transfers.invite(invitation));
    }

    @Override
    public void withdraw(String transfer) {
        loop.execute(() -> transfers.withdraw(transfer));
    }

    @Override
    public void peerChanged(String name, Peer peer) {
        trust.peerChanged(name, peer);
    }

    @Override
    public String keysRevoked(List<String> fingerprints) {
        return trust.revoke(fingerprints);
    }
}
