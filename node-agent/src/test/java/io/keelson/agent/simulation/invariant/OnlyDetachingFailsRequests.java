package io.keelson.agent.simulation.invariant;

import io.keelson.agent.attachment.BlockDevice;
import io.keelson.agent.simulation.cluster.SimulatedCluster;
import io.keelson.agent.simulation.cluster.Violation;
import io.keelson.authority.Authority;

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
