package io.keelson.engine.node;

import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Network;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.FrameReader;
import io.keelson.engine.wire.FrameWriter;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Outbox;
import io.keelson.engine.wire.Refusal;
import io.netty.buffer.ByteBuf;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Turns envelopes into frames and back, answers those that are refused, and knows which nodes are within reach.
final class Links implements Outbox, Network.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(Links.class);

    private final String name;
    private final Loop loop;
    private final Network network;
    private final NodeSettings settings;
    private final Receiver receiver;
    private final Set<String> connected = new HashSet<>();
    /// Nodes that were wanted only just now: that they have no link yet says nothing about them.
    private final Map<String, Loop.Timer> connecting = new TreeMap<>();
    private Set<String> wanted = Set.of();

    interface Receiver {
        /// Returns why the frame is refused, or null if it was taken.
        @Nullable
        Refusal receive(String node, Envelope envelope);

        void linkChanged(String node);

        /// A link has failed to come up in time.
        void reachChanged();
    }

    Links(String name, Loop loop, Network network, NodeSettings settings, Receiver receiver) {
        this.name = name;
        this.loop = loop;
        this.network = network;
        this.settings = settings;
        this.receiver = receiver;
    }

    void want(Set<String> nodes) {
        if (nodes.equals(wanted)) {
            return;
        }
        for (String node : nodes) {
            if (!wanted.contains(node) && !connected.contains(node) && !connecting.containsKey(node)) {
                connecting.put(node, loop.after(settings.replication().connectDelay(), () -> {
                    connecting.remove(node);
                    receiver.reachChanged();
                }));
            }
        }
        wanted = nodes;
        network.want(nodes);
    }

    @Override
    public void connected(String node) {
        connected.add(node);
        Loop.Timer timer = connecting.remove(node);
        if (timer != null) {
            timer.cancel();
        }
        receiver.linkChanged(node);
    }

    @Override
    public void disconnected(String node) {
        connected.remove(node);
        receiver.linkChanged(node);
    }

    @Override
    public void received(String node, ByteBuf frame) {
        try {
            deliver(node, FrameReader.decode(frame, settings.store().geometry()));
        } catch (FrameReader.MalformedFrameException malformed) {
            LOG.atWarn()
                    .addKeyValue("peer", node)
                    .log("Breaking the link, since the peer sent a malformed frame: {}", malformed.getMessage());
            network.reset(node);
        }
    }

    @Override
    public boolean isConnected(String node) {
        return node.equals(name) || connected.contains(node);
    }

    @Override
    public boolean isUnreachable(String node) {
        return !isConnected(node) && wanted.contains(node) && !connecting.containsKey(node);
    }

    @Override
    public void send(String node, Envelope envelope) {
        Message message = envelope.message();
        if (!node.equals(name)) {
            Network.Lane lane = message instanceof Message.SessionData || message instanceof Message.RangeData
                    ? Network.Lane.BULK
                    : Network.Lane.LIVE;
            network.send(node, lane, FrameWriter.encode(envelope, loop.allocator()));
        } else if (message instanceof Message.RangeData(var _, var range)) {
            // A clone mostly reads from its own node, and is spared the copy and the checksums of a frame.
            range.batch().data().retain();
            loop.soon(() -> {
                deliver(name, envelope);
                range.batch().data().release();
            });
        } else {
            loopBack(envelope);
        }
    }

    @Override
    public void sendUnhurried(String node, Envelope envelope) {
        if (node.equals(name)) {
            loopBack(envelope);
        } else {
            network.sendUnhurried(node, FrameWriter.encode(envelope, loop.allocator()));
        }
    }

    private void deliver(String node, Envelope envelope) {
        Refusal refusal = receiver.receive(node, envelope);
        if (refusal == null) {
            return;
        }
        Channel back = Channel.back(this, node, envelope);
        switch (envelope.message()) {
            case Message.ToFollower _ -> back.send(new Message.Refused(refusal));
            case Message.FromAttachment request ->
                back.send(new Message.ConnectionRefused(request.connection(), refusal));
            case Message.ReadRange read ->
                back.redirect(node, read.reader())
                        .send(new Message.RangeRefused(read.id(), "it does not serve the source (" + refusal + ")"));
            case Message.ToPrimary _, Message.ToAttachment _, Message.FromSource _ -> {} // An answer is never answered.
        }
    }

    /// Replicas share a node only until one is replaced, so this need not be fast.
    private void loopBack(Envelope envelope) {
        ByteBuf frame = loop.allocator().directBuffer();
        for (ByteBuf part : FrameWriter.encode(envelope, loop.allocator())) {
            frame.writeBytes(part);
            part.release();
        }
        loop.soon(() -> {
            received(name, frame);
            frame.release();
        });
    }
}
