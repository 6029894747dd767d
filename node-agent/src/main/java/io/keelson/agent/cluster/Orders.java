package io.keelson.agent.cluster;

import io.keelson.agent.rpc.PodDevices;
import io.keelson.agent.transfer.Grant;
import io.keelson.agent.transfer.TransferPort;
import io.keelson.authority.Authority;
import io.keelson.engine.node.Node;
import io.keelson.engine.repair.ScrubProgress;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Carries what the cluster tells this node over to the loop. Called on any thread; the orders take effect in the
/// sequence of the calls.
public record Orders(
        Executor loop,
        Node node,
        TransferPort transfers,
        @Nullable PodDevices pods) {
    /// A disk that begins to hang must not keep the threads that other deletions need. The order is given again.
    private static final int DELETION_TIMEOUT_SECONDS = 30;

    /// The IDs of all volumes that the API server has.
    void listed(Set<String> volumeIds) {
        loop.execute(() -> node.listed(volumeIds));
    }

    /// @param surveyed the operator waits to hear what this node holds of the volume
    void apply(Authority authority, boolean surveyed) {
        loop.execute(() -> node.apply(authority, surveyed));
        if (pods != null) {
            pods.devices().authoritySeen(authority);
        }
    }

    CompletableFuture<?> destroy(String volumeId, String replica) {
        var done = new CompletableFuture<@Nullable Void>();
        loop.execute(() -> node.destroy(
                volumeId,
                replica,
                failure -> failure.ifPresentOrElse(done::completeExceptionally, () -> done.complete(null))));
        return done.orTimeout(DELETION_TIMEOUT_SECONDS, TimeUnit.SECONDS);
    }

    /// Writes out what the kernel holds in memory for an attachment.
    CompletableFuture<?> flush(String attachmentId) {
        return pods == null ? CompletableFuture.allOf() : pods.flush(attachmentId);
    }

    /// `listener` must not block.
    void scrub(String volumeId, ScrubProgress from, boolean requested, Consumer<ScrubProgress> listener) {
        loop.execute(() -> node.scrub(volumeId, from, requested, listener));
    }

    void cancelSession(String volumeId, long epoch, long session) {
        loop.execute(() -> node.cancelSession(volumeId, epoch, session));
    }

    void grant(Grant grant) {
        loop.execute(() -> transfers.grant(grant));
    }

    void revoke(String transfer) {
        loop.execute(() -> transfers.revoke(transfer));
    }
}
