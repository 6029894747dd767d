package io.keelson.engine.node;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import java.util.Optional;

/// What a node tells the world. Called on the loop, so no method may block.
public interface NodeListener {
    /// Called only when the report differs from the last.
    void replicaChanged(ReplicaReport report);

    /// Called only when the report differs from the last.
    void attachmentChanged(AttachmentReport report);

    /// Called at each change of phase, and at most once a second between them.
    void sessionChanged(SessionReport report);

    void rotFound(RotFinding finding);

    /// Called only when the report differs from the last. It is absent once the node has nothing more to say.
    void heldVolumeChanged(String volumeId, Optional<HeldVolumeReport> report);

    /// The device takes requests from now on, and holds them until it can serve them.
    void attached(String volumeId, String attachmentId, BlockDevice device);

    /// The device has failed the requests that it held, and fails all later ones.
    void detached(String volumeId, String attachmentId);
}
