package io.keelson.engine.simulation.cluster;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.wire.Envelope;
import java.io.IOException;
import java.util.List;

/// Sees what a cluster does, from outside the shipped code.
public interface Watcher {
    default void authorityWritten(Authority authority, List<Notice> events) {}

    /// A restored API server took an authority that does not follow from the latest (A9).
    default void forkWritten(Authority fork) {}

    /// A machine, a wire or a request has changed.
    default void disturbed() {}

    default void writeConflicted() {}

    /// A range of a snapshot went to a volume that is being filled.
    default void snapshotSent(String from, String to) {}

    /// At the moment that the node says it, long before the API server may hear.
    default void replicaReported(String node, ReplicaReport report) {}

    default void sessionReported(String node, SessionReport report) {}

    default void rotFound(RotFinding finding) {}

    default void frameSent(String from, String to, Envelope frame) {}

    /// It may fail the operation, or stop the machine in the middle of it.
    default void diskUsed(String node, FakeDisk.Operation operation, String path) throws IOException {}

    /// @param attachment the place of the attachment among all that the volume has had
    default void writeAcknowledged(String node, int attachment, long sentNanos) {}

    default void requestFailed(String node, int attachment, BlockDevice.Failure failure) {}
}
