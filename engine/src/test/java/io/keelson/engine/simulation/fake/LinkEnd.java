package io.keelson.engine.simulation.fake;

import io.keelson.engine.host.Network.Lane;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/// One end of one link, with the frames that are on their way to it.
final class LinkEnd {
    private final Endpoint owner;
    private final String peer;
    private final FakeNetwork network;
    private final List<Inbound> lanes = List.of(new Inbound(Lane.LIVE), new Inbound(Lane.BULK));
    private LinkEnd far;
    private @Nullable LinkEnd predecessor;
    private boolean announced;
    private boolean closed;
    private boolean silent;
    private long silences;

    private LinkEnd(Endpoint owner, String peer) {
        this.owner = owner;
        this.peer = peer;
        network = owner.network();
    }

    static void connect(Endpoint one, Endpoint other) {
        var near = new LinkEnd(one, other.node());
        var far = new LinkEnd(other, one.node());
        near.open(far);
        far.open(near);
    }

    private void open(LinkEnd farEnd) {
        far = farEnd;
        predecessor = owner.install(peer, this);
        if (predecessor != null) {
            predecessor.closed = true;
        }
        owner.process().post(network.delay(Lane.LIVE), this::tellOwner);
    }

    boolean closed() {
        return closed;
    }

    void send(Lane lane, byte[] frame) {
        if (announced && !closed) {
            far.lanes.get(lane == Lane.LIVE ? 0 : 1).add(frame);
        }
    }

    void close() {
        if (!closed) {
            closed = true;
            owner.process().post(0, this::tellOwner);
            network.review();
        }
    }

    /// Tells the listener what it has not yet heard, of earlier links first.
    private void tellOwner() {
        if (predecessor != null) {
            LinkEnd earlier = predecessor;
            predecessor = null;
            earlier.tellOwner();
        }
        owner.linksChanged();
        if (announced && closed) {
            announced = false;
            owner.listener().disconnected(peer);
        } else if (!announced && !closed) {
            announced = true;
            owner.listener().connected(peer);
        }
    }

    void review() {
        if (closed || !owner.process().alive()) {
            return;
        }
        boolean reachable = network.open(peer, owner.node(), Lane.LIVE);
        if (reachable && far.closed) {
            owner.process().post(2 * network.delay(Lane.LIVE), this::close);
        }
        watchSilence(!reachable || !far.owner.running());
        lanes.forEach(Inbound::resume);
    }

    private void watchSilence(boolean nowSilent) {
        if (silent != nowSilent) {
            silent = nowSilent;
            long silence = ++silences;
            owner.process().post(FakeNetwork.SILENCE.toNanos(), () -> {
                if (silent && silences == silence) {
                    close();
                }
            });
        }
    }

    /// Each arrival takes the oldest frame, so a lane keeps its order whatever the delays are.
    private final class Inbound {
        private final Lane lane;
        private final Queue<byte[]> frames = new ArrayDeque<>();
        private int stalled;

        Inbound(Lane lane) {
            this.lane = lane;
        }

        void add(byte[] frame) {
            frames.add(frame);
            owner.process().post(network.delay(lane), this::arrive);
        }

        void resume() {
            for (; stalled > 0 && network.open(peer, owner.node(), lane); stalled--) {
                owner.process().post(network.delay(lane), this::arrive);
            }
        }

        private void arrive() {
            if (!network.open(peer, owner.node(), lane)) {
                stalled++;
                return;
            }
            tellOwner();
            if (!closed) {
                ByteBuf frame = owner.process().allocator().wrap(frames.remove());
                owner.listener().received(peer, frame);
                frame.release();
            }
        }
    }
}
