package io.keelson.engine.node;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.client.AttachedDevice;
import io.keelson.engine.client.Attachment;
import io.keelson.engine.client.ClientPort;
import io.keelson.engine.client.NodeCounters;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Loop;
import io.keelson.engine.repair.ScrubPacer;
import io.keelson.engine.replica.Replica;
import io.keelson.engine.replica.RoleFactory;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.wire.Outbox;
import java.util.Optional;
import java.util.function.Function;

/// Makes replicas and attachments, from what a node has for all of its volumes.
final class VolumeParts {
    private final String node;
    private final Outbox outbox;
    private final Pacing pacing;
    private final Geometry geometry;
    private final NodeCounters counters;
    private final RoleFactory roles;
    private final NodeListener listener;
    private final Replica.Listener events;

    VolumeParts(
            String node,
            Loop loop,
            Outbox outbox,
            NodeSettings settings,
            ScrubPacer scrubs,
            NodeCounters counters,
            NodeListener listener,
            Replica.Listener events) {
        this.node = node;
        this.outbox = outbox;
        this.pacing = new Pacing(loop, settings.replication());
        this.geometry = settings.store().geometry();
        this.counters = counters;
        this.roles = new RoleFactory(node, outbox, pacing, scrubs, events::sessionChanged, events::rotFound);
        this.listener = listener;
        this.events = events;
    }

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
