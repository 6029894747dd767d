package io.keelson.agent.transport;

import io.keelson.agent.host.Loop;
import io.keelson.agent.host.Network.Lane;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/// One attempt at a link, from its first connection to its end.
///
/// The dialer greets on both lanes and waits. The acceptor brings the link up once it has both and wants the node,
/// and sends heartbeats. The first byte on either lane thus tells the dialer that both are up.
final class Link implements TlsConnection.Owner {
    /// Time is counted in ticks, each scheduled by the last, so a pause of this process counts as one tick.
    private static final Duration TICK = Duration.ofMillis(250);

    private static final int SILENT_TICKS = 6;
    private static final int SETUP_TICKS = 20;

    interface Events {
        /// The acceptor has brought up a link that this node dialed.
        void answered(Link link);

        void received(Link link, ByteBuf frame);

        void ended(Link link, String reason);
    }

    final String node;
    final Peer peer;
    final long id;

    private final String ownName;
    private final Loop loop;
    private final Events events;
    private final Map<Lane, TlsConnection> lanes = new EnumMap<>(Lane.class);
    private Loop.Timer timer;
    private int greetedLanes;
    private int quietTicks;
    private boolean up;
    private boolean ended;

    Link(String ownName, String node, Peer peer, long id, Loop loop, Events events) {
        this.ownName = ownName;
        this.node = node;
        this.peer = peer;
        this.id = id;
        this.loop = loop;
        this.events = events;
        this.timer = loop.after(TICK, this::tick);
    }

    void add(Lane lane, TlsConnection connection) {
        lanes.put(lane, connection);
        connection.handOver(this);
    }

    boolean has(Lane lane) {
        return lanes.containsKey(lane);
    }

    boolean isUp() {
        return up;
    }

    void bringUp() {
        up = true;
        quietTicks = 0;
        lanes.values().forEach(TlsConnection::sendHeartbeat);
    }

    void send(Lane lane, List<ByteBuf> parts, boolean hurried) {
        Objects.requireNonNull(lanes.get(lane)).send(parts, hurried);
    }

    long backlogBytes() {
        return backlogBytes(Lane.LIVE) + backlogBytes(Lane.BULK);
    }

    private long backlogBytes(Lane lane) {
        return Objects.requireNonNull(lanes.get(lane)).backlogBytes();
    }

    void end(String reason) {
        if (!ended) {
            ended = true;
            timer.cancel();
            lanes.values().forEach(connection -> connection.close(reason));
            events.ended(this, reason);
        }
    }

    /// Only dialed connections are still unsecured when they join a link.
    @Override
    public void secured(TlsConnection connection) throws IOException {
        if (!connection.provedKey(peer.fingerprint())) {
            throw new ProtocolException("another node answers at " + peer.address());
        }
        Lane lane = connection.equals(lanes.get(Lane.LIVE)) ? Lane.LIVE : Lane.BULK;
        connection.send(List.of(new Hello(lane, id, ownName).encode()));
        greetedLanes++;
    }

    @Override
    public void heard() {
        if (!up && greetedLanes == Lane.values().length) {
            events.answered(this);
        }
    }

    @Override
    public void received(TlsConnection connection, ByteBuf frame) throws ProtocolException {
        if (!up) {
            throw new ProtocolException("a frame came before the link was up");
        }
        events.received(this, frame);
    }

    @Override
    public void closed(TlsConnection connection, String reason) {
        end(reason);
    }

    private void tick() {
        quietTicks++;
        if (up) {
            for (TlsConnection connection : lanes.values()) {
                if (connection.takeSignOfLife()) {
                    quietTicks = 0;
                }
                connection.sendHeartbeat();
            }
        }
        if (quietTicks >= (up ? SILENT_TICKS : SETUP_TICKS)) {
            end(up ? "the node fell silent" : "the link did not come up in time");
        } else {
            timer = loop.after(TICK, this::tick);
        }
    }
}
