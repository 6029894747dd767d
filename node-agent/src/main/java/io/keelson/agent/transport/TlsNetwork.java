package io.keelson.agent.transport;

import io.keelson.agent.linux.EpollLoop;
import io.keelson.agent.linux.ListeningSocket;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Network;
import io.keelson.transfer.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelException;
import io.netty.channel.epoll.EpollSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The real network: it keeps a link to each wanted node whose key is in the directory. The lower name dials.
///
/// It may be made, and told to listen, on any thread. All else happens on the loop.
public final class TlsNetwork implements Network {
    private static final Logger LOG = LoggerFactory.getLogger(TlsNetwork.class);
    private static final long FIRST_RETRY_MILLIS = 20;
    private static final long LAST_RETRY_MILLIS = 500;

    private final String name;
    private final EpollLoop loop;
    private final Duration silenceFloor;
    private final Tls tls;
    private final PendingConnections pending;
    private final Link.Context linkContext;
    private final List<ListeningSocket> sockets = new ArrayList<>();

    private final Map<String, Link> links = new HashMap<>();
    /// Links that are not up yet. A restarted node has one here while its old one is still in [#links].
    private final Map<String, Link> attempts = new HashMap<>();

    private final Map<String, SilenceLimit> silences = new HashMap<>();
    private final Map<String, Retry> retries = new HashMap<>();
    /// Nodes whose link has ended, of which the listener has not heard yet.
    private final Queue<String> lost = new ArrayDeque<>();

    private Map<String, Peer> directory = Map.of();
    private Set<String> wanted = Set.of();
    private @Nullable Listener listener;
    private @Nullable TransferServer transfers;

    private record Retry(long delayMillis, Loop.Timer timer) {}

    /// @param silenceFloor the silence limit of a calm link
    public TlsNetwork(String name, NodeKey key, EpollLoop loop, Duration silenceFloor) {
        this.name = name;
        this.loop = loop;
        this.silenceFloor = silenceFloor;
        this.linkContext = new Link.Context(name, loop, new Ticker(loop), new LinkEvents());
        this.tls = new Tls(key, this::isKnown);
        this.pending = new PendingConnections(loop, tls, this::admit);
    }

    /// Lets in more keys than those of nodes. A port-forward arrives on loopback, so from now on it listens there
    /// too.
    public void serveTransfers(TransferServer server) {
        transfers = server;
        var own = (InetSocketAddress) sockets.getFirst().address();
        if (!own.getAddress().isLoopbackAddress() && !own.getAddress().isAnyLocalAddress()) {
            try {
                var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), own.getPort());
                sockets.add(ListeningSocket.tcp(loop, address, pending::accept));
            } catch (IOException failure) {
                LOG.warn("Imports and exports cannot come by port-forward: {}", failure.getMessage());
            }
        }
    }

    /// Starts to accept and to dial. The result is the address in use, with the port that was picked if 0 was given.
    public CompletableFuture<InetSocketAddress> listen(InetSocketAddress address, Listener listener) {
        var bound = new CompletableFuture<InetSocketAddress>();
        loop.execute(() -> {
            try {
                sockets.add(ListeningSocket.tcp(loop, address, pending::accept));
                this.listener = listener;
                bound.complete((InetSocketAddress) sockets.getLast().address());
                loop.soon(this::connectAll);
            } catch (IOException e) {
                bound.completeExceptionally(e);
            }
        });
        return bound;
    }

    /// Shows another key from now on, and ends every link that rests on the old one.
    public void rekey(NodeKey key) {
        tls.use(key);
        pending.close();
        Stream.concat(links.values().stream(), attempts.values().stream())
                .toList()
                .forEach(link -> link.end("this node has a new key"));
    }

    /// Replaces what is known of all nodes. A key that is no longer a node's loses its link.
    public void directory(Map<String, Peer> peers) {
        if (peers.equals(directory)) {
            return;
        }
        directory = Map.copyOf(peers);
        silences.keySet().retainAll(directory.keySet());
        for (Link link : List.copyOf(links.values())) {
            Peer peer = directory.get(link.node);
            if (peer == null || !peer.fingerprint().equals(link.peer.fingerprint())) {
                link.end("its key was withdrawn");
            }
        }
        for (Link attempt : List.copyOf(attempts.values())) {
            if (!attempt.peer.equals(directory.get(attempt.node))) {
                attempt.end("its address or key changed");
            }
        }
        loop.soon(this::connectAll);
    }

    @Override
    public void want(Set<String> nodes) {
        if (nodes.equals(wanted)) {
            return;
        }
        Set<String> before = wanted;
        wanted = Set.copyOf(nodes);
        for (String node : before) {
            if (!wanted.contains(node)) {
                end(links.get(node), "it is no longer needed");
                end(attempts.get(node), "it is no longer needed");
                forgetRetry(node);
            }
        }
        loop.soon(this::connectAll);
    }

    @Override
    public void send(String node, Lane lane, List<ByteBuf> parts) {
        send(node, lane, parts, true);
    }

    @Override
    public void sendUnhurried(String node, List<ByteBuf> parts) {
        send(node, Lane.LIVE, parts, false);
    }

    private void send(String node, Lane lane, List<ByteBuf> parts, boolean hurried) {
        Link link = links.get(node);
        if (link == null) {
            parts.forEach(ByteBuf::release);
        } else {
            link.send(lane, parts, hurried);
            Backlogs.enforce(link, links.values());
        }
    }

    @Override
    public void reset(String node) {
        end(links.get(node), "it sent a malformed frame");
    }

    /// The wanted nodes to which no link is up.
    public Set<String> unlinked() {
        return wanted.stream().filter(node -> !links.containsKey(node)).collect(Collectors.toSet());
    }

    /// Ends every link and stops listening. The listener hears no more.
    public void close() {
        listener = null;
        sockets.forEach(ListeningSocket::close);
        pending.close();
        want(Set.of());
        directory(Map.of());
    }

    private boolean isKnown(String fingerprint) {
        return directory.values().stream().anyMatch(peer -> peer.fingerprint().equals(fingerprint))
                || (transfers != null && transfers.isGranted(fingerprint));
    }

    private void admit(TlsConnection connection, ByteBuf greeting) throws ProtocolException {
        if (!greeting.isReadable() || greeting.getByte(greeting.readerIndex()) != Wire.OPEN) {
            admitPeer(connection, Hello.decode(greeting));
        } else if (transfers == null) {
            throw new ProtocolException("no transfer is expected yet");
        } else {
            connection.handOver(transfers.admit(connection, greeting));
        }
    }

    private boolean dials(String node) {
        return name.compareTo(node) < 0;
    }

    private void connectAll() {
        wanted.forEach(this::connect);
    }

    /// Takes whatever step toward a link to `node` is this end's to take.
    private void connect(String node) {
        Peer peer = directory.get(node);
        if (peer == null || listener == null || !wanted.contains(node)) {
            return;
        }
        Link attempt = attempts.get(node);
        if (dials(node)) {
            if (attempt == null && !links.containsKey(node)) {
                dial(node, peer);
            }
        } else if (attempt != null && attempt.has(Lane.LIVE) && attempt.has(Lane.BULK)) {
            bringUp(attempt);
        }
    }

    private void dial(String node, Peer peer) {
        Link attempt = newAttempt(node, peer, loop.random().nextLong());
        try {
            for (Lane lane : Lane.values()) {
                var connection = new TlsConnection(loop, new EpollSocketChannel(), tls.newEngine(true), attempt);
                attempt.add(lane, connection);
                connection.dial(peer.address());
                if (!connection.isOpen()) {
                    return;
                }
            }
        } catch (ChannelException e) {
            attempt.end("cannot open a socket: " + e.getMessage());
        }
    }

    /// An attempt from a node that is not wanted yet is kept for a while, so that it comes up the moment it is.
    private void admitPeer(TlsConnection connection, Hello hello) throws ProtocolException {
        String node = hello.node();
        Peer peer = directory.get(node);
        if (peer == null || !connection.provedKey(peer.fingerprint()) || node.compareTo(name) >= 0) {
            throw new ProtocolException("the greeting does not match the key");
        }
        Link attempt = attempts.get(node);
        if (attempt == null || attempt.id != hello.linkId() || attempt.has(hello.lane())) {
            end(attempt, "a newer attempt came");
            attempt = newAttempt(node, peer, hello.linkId());
        }
        attempt.add(hello.lane(), connection);
        connect(node);
    }

    private Link newAttempt(String node, Peer peer, long id) {
        Delays ownStalls = linkContext.ticker().stalls();
        SilenceLimit silence =
                silences.computeIfAbsent(node, _ -> new SilenceLimit(silenceFloor, ownStalls, loop.nowNanos()));
        var attempt = new Link(linkContext, node, peer, id, silence);
        attempts.put(node, attempt);
        return attempt;
    }

    private void bringUp(Link link) {
        end(links.get(link.node), "it connected anew");
        reportLost();
        // The listener has just run, and may have ended the attempt.
        if (listener != null && attempts.remove(link.node, link)) {
            links.put(link.node, link);
            forgetRetry(link.node);
            link.bringUp();
            LOG.atInfo().addKeyValue("peer", link.node).log("Connected");
            listener.connected(link.node);
        }
    }

    private void reportLost() {
        while (!lost.isEmpty() && listener != null) {
            listener.disconnected(lost.remove());
        }
    }

    private void retryLater(String node, String reason) {
        Retry last = forgetRetry(node);
        long delayMillis = last == null ? FIRST_RETRY_MILLIS : Math.min(2 * last.delayMillis(), LAST_RETRY_MILLIS);
        if (last != null && last.delayMillis() < delayMillis && delayMillis == LAST_RETRY_MILLIS) {
            LOG.atWarn().addKeyValue("peer", node).log("Cannot connect, and will keep trying: {}", reason);
        }
        retries.put(node, new Retry(delayMillis, loop.after(Duration.ofMillis(delayMillis), () -> connect(node))));
    }

    private @Nullable Retry forgetRetry(String node) {
        Retry retry = retries.remove(node);
        if (retry != null) {
            retry.timer().cancel();
        }
        return retry;
    }

    private static void end(@Nullable Link link, String reason) {
        if (link != null) {
            link.end(reason);
        }
    }

    private final class LinkEvents implements Link.Events {
        @Override
        public void answered(Link link) {
            bringUp(link);
        }

        @Override
        public void received(Link link, ByteBuf frame) {
            Objects.requireNonNull(listener).received(link.node, frame);
        }

        @Override
        public void ended(Link link, String reason) {
            if (link.isUp()) {
                LOG.atInfo().addKeyValue("peer", link.node).log("Lost the link: {}", reason);
                links.remove(link.node);
                lost.add(link.node);
                loop.soon(TlsNetwork.this::reportLost);
            } else {
                attempts.remove(link.node);
            }
            if (dials(link.node) && wanted.contains(link.node)) {
                retryLater(link.node, reason);
            }
        }
    }
}
