package io.keelson.e2e.cluster;

import io.keelson.e2e.system.Daemon;
import io.keelson.e2e.system.Folders;
import io.keelson.e2e.system.Ports;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/// A relay between the agents of one local cluster, which can cut or delay each direction between any two of them.
/// It runs in the caller's process, on each agent's port at a second loopback address that the agent advertises.
public final class Wires implements AutoCloseable {
    public static final String ADDRESS = "127.0.0.2";

    private final Home home;
    private final Map<List<String>, Wire> wires = new ConcurrentHashMap<>();
    private final Set<Closeable> sockets = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

    Wires(Home home) {
        this.home = home;
        for (String node : Home.NODES) {
            ServerSocket listener =
                    Folders.unchecked(() -> new ServerSocket(home.port(node), 0, InetAddress.ofLiteral(ADDRESS)));
            sockets.add(listener);
            threads.execute(() -> accept(listener, node));
        }
    }

    /// Lets nothing through, not even the end of a connection. What was sent arrives once the wire is healed.
    public void cut(String from, String to) {
        wire(from, to).set(true, Duration.ZERO);
    }

    public void part(String one, String other) {
        cut(one, other);
        cut(other, one);
    }

    public void isolate(String node) {
        Home.NODES.forEach(other -> part(node, other));
    }

    public void delay(String from, String to, Duration delay) {
        wire(from, to).set(false, delay);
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
        return !threads.isShutdown();
    }

    /// Agents that still advertise the relay are cut off from then on.
    @Override
    public void close() {
        threads.shutdownNow();
        List.copyOf(sockets).forEach(this::discard);
    }

    private Wire wire(String from, String to) {
        return wires.computeIfAbsent(List.of(from, to), _ -> new Wire(threads));
    }

    private void accept(ServerSocket listener, String node) {
        try {
            while (true) {
                Socket dialed = listener.accept();
                sockets.add(dialed);
                threads.execute(() -> relay(dialed, node));
            }
        } catch (IOException _) {
            discard(listener);
        }
    }

    private void relay(Socket dialed, String node) {
        var onward = new Socket();
        sockets.add(onward);
        Runnable hangUp = () -> List.of(dialed, onward).forEach(this::discard);
        try {
            String dialer = dialerOf(dialed).orElseThrow(() -> new IOException("no agent has this connection"));
            onward.connect(new InetSocketAddress(InetAddress.ofLiteral(Ports.LOOPBACK), home.port(node)));
            dialed.setTcpNoDelay(true);
            onward.setTcpNoDelay(true);
            wire(dialer, node).carry(dialed, onward, hangUp);
            wire(node, dialer).carry(onward, dialed, hangUp);
        } catch (IOException _) {
            hangUp.run();
        }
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

    private void discard(Closeable socket) {
        sockets.remove(socket);
        Folders.unchecked(() -> {
            socket.close();
            return socket;
        });
    }
}
