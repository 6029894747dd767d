package io.keelson.agent.transport;

import static io.keelson.agent.linux.RunningLoop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.linux.Buffers;
import io.keelson.agent.linux.RunningLoop;
import io.keelson.engine.host.Network;
import io.keelson.engine.host.Pages;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/// A real network on loopback, with a listener that records what it hears.
class TestNode implements Network.Listener {
    final RunningLoop running;
    final NodeKey key;
    final TlsNetwork network;
    final InetSocketAddress address;
    final Queue<String> events = new ConcurrentLinkedQueue<>();
    final Queue<byte[]> frames = new ConcurrentLinkedQueue<>();

    private boolean connected;

    /// The floor leaves room for the stalls of a busy build machine.
    TestNode(String name, NodeKey key, RunningLoop running) {
        this(name, key, running, Duration.ofMillis(1500));
    }

    TestNode(String name, NodeKey key, RunningLoop running, Duration silenceFloor) {
        this.running = running;
        this.key = key;
        this.network = new TlsNetwork(name, key, running.loop, silenceFloor);
        this.address = network.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), this)
                .join();
    }

    Peer peer() {
        return new Peer(address, key.fingerprint());
    }

    void knowAndWant(Map<String, Peer> peers) {
        running.run(() -> {
            network.directory(peers);
            network.want(Set.copyOf(peers.keySet()));
        });
    }

    void send(String node, Network.Lane lane, byte[] frame) {
        network.send(node, lane, List.of(Buffers.POOL.directBuffer().writeBytes(frame)));
    }

    void awaitEvents(String... expected) {
        eventually().untilAsserted(() -> assertThat(events).containsExactly(expected));
    }

    @Override
    public void connected(String node) {
        connected = true;
        events.add("+" + node);
    }

    @Override
    public void disconnected(String node) {
        connected = false;
        events.add("-" + node);
    }

    @Override
    public void received(String node, ByteBuf frame) {
        assertThat(connected).as("connected before a frame").isTrue();
        if (frame.readableBytes() > 128 << 10) {
            assertThat((Pages.address(frame.nioBuffer()) + frame.readableBytes()) % 4096)
                    .isZero();
        }
        frames.add(ByteBufUtil.getBytes(frame));
    }
}
