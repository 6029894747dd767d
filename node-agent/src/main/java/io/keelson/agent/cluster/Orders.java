package io.keelson.agent.cluster;

import io.keelson.agent.transfer.Invitation;
import io.keelson.agent.transport.Peer;
import io.keelson.authority.Authority;
import io.keelson.engine.repair.ScrubProgress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/// What the cluster tells this node. Called on any thread; the orders take effect in the sequence of the calls.
public interface Orders {
    /// @param surveyed the operator waits to hear what this node holds of the volume
    void apply(Authority authority, boolean surveyed);

    /// The IDs of all volumes that the API server has.
    void listed(Set<String> volumeIds);

    CompletableFuture<?> destroy(String volumeId, String replica);

    /// Writes out what the kernel holds in memory for an attachment.
    CompletableFuture<?> flush(String attachmentId);

    void cancelSession(String volumeId, long epoch, long session);

    /// `listener` must not block.
    void scrub(String volumeId, ScrubProgress from, boolean requested, Consumer<ScrubProgress> listener);

    void invite(Invitation invitation);

    /// Ends what a Transfer granted.
    void withdraw(String transfer);

    void peerChanged(String node, Peer peer);

    /// Returns the fingerprint of this node's key, which is replaced if it is among them.
    String keysRevoked(List<String> fingerprints);
}
