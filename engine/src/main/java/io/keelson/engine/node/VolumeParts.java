package io.keelson.engine.node;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.client.AttachedDevice;
import io.keelson.engine.client.Attachment;
import io.keelson.engine.client.ClientPort;
import io.keelson.engine.client.NodeCounters;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.replica.Replica;
import io.keelson.engine.replica.RoleFactory;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.wire.Outbox;
import java.util.Optional;
import java.util.function.Function;

/// Makes replicas and attachments, from what a node has for all of its volumes.
record VolumeParts(
        String node,
        Outbox outbox,
        Pacing pacing,
        Geometry geometry,
        NodeCounters counters,
        RoleFactory roles,
        NodeListener listener,
        Replica.Listener events) {

    Replica replica(String name, NodeDisk disk, Authority authority) {
        return new Replica(name, node, disk, authority, pacing.loop(), outbox::isUnreachable, roles, events);
    }

    /// Starts a run of the attachment that `authority` names, and tells the listener of its device.
    Attachment attach(Authority authority, Function<Authority, Optional<ClientPort>> localPort) {
        String id = requireNonNull(authority.attachment()).id();
        var self = new Authority.Attachment(id, node, pacing.loop().randomId());
        var attachment = new Attachment(pacing, outbox, localPort, authority, self, listener::attachmentChanged);
        listener.attached(authority.volumeId(), id, new AttachedDevice(attachment, pacing.loop(), geometry, counters));
        return attachment;
    }

    void detach(String volumeId, Attachment attachment) {
        attachment.end();
        listener.detached(volumeId, attachment.id());
    }
}
