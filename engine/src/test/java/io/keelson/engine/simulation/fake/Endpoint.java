package io.keelson.engine.simulation.fake;

import io.keelson.engine.host.Network;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// One process's use of a [FakeNetwork].
public final class Endpoint implements Network {
    private final FakeNetwork network;
    private final String node;
    private final FakeLoop process;
    private final Map<String, LinkEnd> links = new TreeMap<>();
    private final Unlinked unlinked;
    private Set<String> wanted = Set.of();
    private Listener listener;

    Endpoint(FakeNetwork network, String node, FakeLoop process) {
        this.network = network;
        this.node = node;
        this.process = process;
        unlinked = new Unlinked(network.scheduler());
    }

    public void listen(Listener listener) {
        this.listener = listener;
    }

    public void observeUnreachable(Consumer<List<String>> observer) {
        unlinked.observe(observer);
    }

    /// Closes every link, as the kernel does for a process that it kills. After a power cut nobody does.
    public void closeAll() {
        want(Set.of());
    }

    @Override
    public void want(Set<String> nodes) {
        if (!wanted.equals(nodes)) {
            wanted = Set.copyOf(nodes);
            links.keySet().stream().filter(peer -> !nodes.contains(peer)).forEach(this::reset);
            linksChanged();
            network.review();
        }
    }

    @Override
    public void send(String peer, Lane lane, List<ByteBuf> parts) {
        int length = 0;
        for (ByteBuf part : parts) {
            length += part.readableBytes();
        }
        if (length > MAX_FRAME_BYTES || peer.equals(node)) {
            throw new AssertionError(node + " sent " + length + " bytes to " + peer);
        }
        var frame = new byte[length];
        int at = 0;
        for (ByteBuf part : parts) {
            part.getBytes(part.readerIndex(), frame, at, part.readableBytes());
            at += part.readableBytes();
            part.release();
        }
        network.observer().sent(node, peer, frame);
        LinkEnd link = links.get(peer);
        if (link != null) {
            link.send(lane, frame);
        }
    }

    @Override
    public void reset(String peer) {
        LinkEnd link = links.get(peer);
        if (link != null) {
            link.close();
        }
    }

    /// Whether this end takes its link to `peer` to be up.
    public boolean linked(String peer) {
        return links.containsKey(peer) && !links.get(peer).closed();
    }

    void linksChanged() {
        unlinked.set(wanted.stream().filter(peer -> !linked(peer)).collect(Collectors.toCollection(TreeSet::new)));
    }

    boolean seeks(String peer) {
        return running() && wanted.contains(peer);
    }

    boolean running() {
        return process.alive() && !process.frozen();
    }

    void review() {
        links.values().forEach(LinkEnd::review);
    }

    /// Returns the end that `link` takes the place of.
    @Nullable
    LinkEnd install(String peer, LinkEnd link) {
        return links.put(peer, link);
    }

    FakeNetwork network() {
        return network;
    }

    String node() {
        return node;
    }

    FakeLoop process() {
        return process;
    }

    Listener listener() {
        return listener;
    }
}
