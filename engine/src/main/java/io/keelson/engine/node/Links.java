package io.keelson.engine.node;

import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Network;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.FrameWriter;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Outbox;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/// Sends envelopes, and knows which nodes are within reach.
final class Links implements Outbox {
    private final String name;
    private final Loop loop;
    private final Network network;
    private final Duration connectDelay;
    private final Local local;
    private final Set<String> connected = new HashSet<>();

    /// Nodes that were wanted only just now: that they have no link yet says nothing about them.
    private final Map<String, Loop.Timer> connecting = new TreeMap<>();

    private Set<String> wanted = Set.of();

    /// The node that these links belong to.
    interface Local {
        void deliver(String node, Envelope envelope);

        void received(String node, ByteBuf frame);

        void reachChanged();
    }

    Links(String name, Loop loop, Network network, Duration connectDelay, Local local) {
        this.name = name;
        this.loop = loop;
        this.network = network;
        this.connectDelay = connectDelay;
        this.local = local;
    }

    void want(Set<String> nodes) {
        if (nodes.equals(wanted)) {
            return;
        }
        for (String node : nodes) {
            if (!wanted.contains(node) && !connected.contains(node) && !connecting.containsKey(node)) {
                connecting.put(node, loop.after(connectDelay, () -> {
                    connecting.remove(node);
                    local.reachChanged();
                }));
            }
        }
        wanted = nodes;
        network.want(nodes);
    }

    void connected(String node) {
        connected.add(node);
        Loop.Timer timer = connecting.remove(node);
        if (timer != null) {
            timer.cancel();
        }
    }

    void disconnected(String node) {
        connected.remove(node);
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
        } else if (message instanceof Message.FromAttachment
                || message instanceof Message.ToAttachment
                || message instanceof Message.RangeData) {
            local.deliver(name, envelope);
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

    /// Replicas share a node only while one replaces the other, so this need not be fast.
    private void loopBack(Envelope envelope) {
        ByteBuf frame = loop.allocator().directBuffer();
        for (ByteBuf part : FrameWriter.encode(envelope, loop.allocator())) {
            frame.writeBytes(part);
            part.release();
        }
        loop.soon(() -> {
            local.received(name, frame);
            frame.release();
        });
    }
}
