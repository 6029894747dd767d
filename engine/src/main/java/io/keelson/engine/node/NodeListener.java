package io.keelson.engine.node;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.replica.Replica;
import java.util.Optional;

/// What a node tells the world. Called on the loop, so no method may block.
public interface NodeListener extends Replica.Listener {
    /// Called only when the report differs from the last.
    void attachmentChanged(AttachmentReport report);

    /// Called only when the report differs from the last. It is absent once the node has nothing more to say.
    void heldVolumeChanged(String volumeId, Optional<HeldVolumeReport> report);

    /// The device takes requests from now on, and holds them until it can serve them.
    void attached(String volumeId, String attachmentId, BlockDevice device);

    /// The device has failed the requests that it held, and fails all later ones.
    void detached(String volumeId, String attachmentId);
}
