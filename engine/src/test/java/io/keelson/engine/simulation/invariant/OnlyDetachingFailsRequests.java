package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;

/// T2: whatever else happens, the application sees a pause and no error, unless a block has no good copy.
record OnlyDetachingFailsRequests(SimulatedCluster cluster) implements Invariant {
    @Override
    public void requestFailed(String node, int attachment, BlockDevice.Failure failure) {
        Authority.Attachment current = cluster.api().authority().attachment();
        // A node that missed the latest authorities obeys a restored API server that moves the attachment.
        boolean ended = current == null
                || cluster.api().rolledBack()
                || cluster.api().attachmentNumber(current.id()) > attachment;
        Violation.unless(
                failure == BlockDevice.Failure.DETACHED ? ended : cluster.rot().mayHaveLostBlocks(),
                "a request on %s failed: %s",
                node,
                failure);
    }
}
