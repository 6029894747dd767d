package io.keelson.agent.transport;

import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Network.Lane;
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
final class Link implements TlsConnection.Owner, Ticker.Listener {
    private static final int SETUP_BEATS = 20;

    /// Between finding the limit passed and acting on it, the loop reads its sockets once more.
    private static final long LAST_LOOK_NANOS = Duration.ofMillis(10).toNanos();

    interface Events {
        /// The acceptor has brought up a link that this node dialed.
        void answered(Link link);

        void received(Link link, ByteBuf frame);

        void ended(Link link, String reason);
    }

    /// What all links of this node share.
    record Context(String name, Loop loop, Ticker ticker, Events events) {}

    final String node;
    final Peer peer;
    final long id;

    private final Context local;
    private final SilenceLimit silence;
    private final Map<Lane, TlsConnection> lanes = new EnumMap<>(Lane.class);
    private int greetedLanes;
    private int setupBeats;
    private boolean overdue;
    private boolean up;
    private boolean ended;

    Link(Context local, String node, Peer peer, long id, SilenceLimit silence) {
        this.local = local;
        this.node = node;
        this.peer = peer;
        this.id = id;
        this.silence = silence;
        local.ticker.add(this);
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
        silence.linked(local.loop.nowNanos());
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
            local.ticker.remove(this);
            lanes.values().forEach(connection -> connection.close(reason));
            local.events.ended(this, reason);
        }
    }

    /// Only dialed connections are still unsecured when they join a link.
    @Override
    public void secured(TlsConnection connection) throws IOException {
        if (!connection.provedKey(peer.fingerprint())) {
            throw new ProtocolException("another node answers at " + peer.address());
        }
        Lane lane = connection.equals(lanes.get(Lane.LIVE)) ? Lane.LIVE : Lane.BULK;
        connection.send(List.of(new Hello(lane, id, local.name).encode()));
        greetedLanes++;
    }

    @Override
    public void arrived() {
        if (up) {
            silence.heard(local.loop.turnNanos());
        }
    }

    @Override
    public void heard() {
        if (!up && greetedLanes == Lane.values().length) {
            local.events.answered(this);
        }
    }

    @Override
    public void received(TlsConnection connection, ByteBuf frame) throws ProtocolException {
        if (!up) {
            throw new ProtocolException("a frame came before the link was up");
        }
        silence.heardFrame();
        local.events.received(this, frame);
    }

    @Override
    public void closed(TlsConnection connection, String reason) {
        end(reason);
    }

    @Override
    public long tick(long nowNanos, long stallNanos, boolean beat) {
        if (up) {
            if (beat) {
                lanes.values().forEach(TlsConnection::sendHeartbeat);
            }
            return checkSilence(nowNanos, stallNanos);
        }
        if (beat && ++setupBeats > SETUP_BEATS) {
            end("the link did not come up in time");
        }
        return Long.MAX_VALUE;
    }

    private long checkSilence(long nowNanos, long stallNanos) {
        long leftNanos = silence.check(nowNanos, stallNanos);
        if (leftNanos <= 0 && overdue) {
            end("the node fell silent for %d ms"
                    .formatted(silence.expired(nowNanos).toMillis()));
        }
        overdue = leftNanos <= 0;
        return overdue ? LAST_LOOK_NANOS : leftNanos;
    }
}
