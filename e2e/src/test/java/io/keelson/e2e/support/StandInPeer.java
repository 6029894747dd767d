package io.keelson.e2e.support;

import io.keelson.agent.linux.EpollLoop;
import io.keelson.agent.transport.NodeKey;
import io.keelson.agent.transport.Peer;
import io.keelson.agent.transport.SilenceLimit;
import io.keelson.agent.transport.TlsNetwork;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Await;
import io.keelson.engine.host.Network;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.FrameReader;
import io.keelson.engine.wire.FrameWriter;
import io.keelson.engine.wire.Message;
import io.netty.buffer.ByteBuf;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/// The shipped transport, dialing one agent of the test's cluster in the place of a node that the test has stopped.
public final class StandInPeer implements Network.Listener, AutoCloseable {
    private final EpollLoop loop = new EpollLoop(_ -> {});
    private final Queue<Envelope> answers = new ConcurrentLinkedQueue<>();
    private final TlsNetwork network;
    private final String target;
    private volatile boolean linked;

    public StandInPeer(String name, NodeKey key, Resource storageNode) {
        target = storageNode.name();
        network = new TlsNetwork(name, key, loop, SilenceLimit.DEFAULT_FLOOR);
        network.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), this)
                .join();
        loop.execute(() -> {
            network.directory(Map.of(target, new Peer(addressOf(storageNode), storageNode.text("/spec/fingerprint"))));
            network.want(Set.of(target));
        });
    }

    public static InetSocketAddress addressOf(Resource storageNode) {
        return new InetSocketAddress(
                InetAddress.ofLiteral(storageNode.text("/spec/address")), (int) storageNode.number("/spec/port"));
    }

    public boolean isLinked() {
        return linked;
    }

    /// Returns the agent's next answer about the same volume.
    public Message ask(Envelope question) {
        loop.execute(() -> network.send(target, Network.Lane.LIVE, FrameWriter.encode(question, loop.allocator())));
        return Await.value(
                        "an answer to " + question,
                        () -> Optional.ofNullable(answers.poll())
                                .filter(answer -> answer.volumeId().equals(question.volumeId())))
                .message();
    }

    @Override
    public void connected(String node) {
        linked = true;
    }

    @Override
    public void disconnected(String node) {
        linked = false;
    }

    @Override
    public void received(String node, ByteBuf frame) {
        try {
            answers.add(FrameReader.decode(frame, StoreSettings.defaults().geometry()));
        } catch (FrameReader.MalformedFrameException malformed) {
            throw new AssertionError(malformed);
        }
    }

    @Override
    public void close() {
        CompletableFuture.runAsync(network::close, loop).join();
        loop.close();
    }
}
