package io.keelson.devtools.cluster;

import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Ports;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// A relay between the agents of one local cluster, which can cut or delay each direction between any two of them.
/// It runs in the caller's process, on each agent's port at a second loopback address that the agent advertises.
public final class PeerRelay implements AutoCloseable {
    public static final String ADDRESS = "127.0.0.2";

    private final Home home;
    private final Map<List<String>, RelayPath> paths = new ConcurrentHashMap<>();
    private final Relay relay = new Relay();

    PeerRelay(Home home) {
        this.home = home;
        for (String node : Home.NODES) {
            relay.listen(ADDRESS, home.port(node), home.port(node), dialed -> route(dialed, node));
        }
    }

    /// Lets nothing through, not even the end of a connection. What was sent arrives once the path is healed.
    public void cut(String from, String to) {
        path(from, to).set(true, Duration.ZERO);
    }

    public void part(String one, String other) {
        cut(one, other);
        cut(other, one);
    }

    public void isolate(String node) {
        Home.NODES.forEach(other -> part(node, other));
    }

    public void delay(String from, String to, Duration delay) {
        path(from, to).set(false, delay);
    }

    public void delayAll(Duration delay) {
        Home.NODES.forEach(from -> Home.NODES.forEach(to -> delay(from, to, delay)));
    }

    public void heal(String from, String to) {
        delay(from, to, Duration.ZERO);
    }

    public void healAll() {
        delayAll(Duration.ZERO);
    }

    boolean isOpen() {
        return relay.isOpen();
    }

    /// Agents that still advertise the relay are cut off from then on.
    @Override
    public void close() {
        relay.close();
    }

    private RelayPath path(String from, String to) {
        return paths.computeIfAbsent(List.of(from, to), _ -> relay.newPath());
    }

    private Relay.Route route(Socket dialed, String node) throws IOException {
        String dialer = dialerOf(dialed).orElseThrow(() -> new IOException("no agent has this connection"));
        return new Relay.Route(path(dialer, node), path(node, dialer));
    }

    /// All agents dial from one address, and TLS hides their names. The kernel knows whose socket it is.
    private Optional<String> dialerOf(Socket dialed) {
        Set<String> names = Ports.socketsBetween(dialed.getPort(), dialed.getLocalPort());
        return Home.NODES.stream()
                .map(home::daemon)
                .filter(agent -> agent.openFiles().stream().anyMatch(names::contains))
                .map(Daemon::name)
                .findFirst();
    }
}
