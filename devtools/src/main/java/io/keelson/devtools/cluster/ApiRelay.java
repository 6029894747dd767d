package io.keelson.devtools.cluster;

import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/// A relay before the API server, like a load balancer or a Service. It runs in the caller's process.
public final class ApiRelay implements AutoCloseable {
    private final Home home;
    private final Relay relay = new Relay();
    private final AtomicInteger connections = new AtomicInteger();
    private final int port = Ports.pick();
    private volatile RelayPath path = relay.newPath();

    ApiRelay(Home home) {
        this.home = home;
        relay.listen(Ports.LOOPBACK, port, home.port(Home.API_SERVER), _ -> {
            connections.incrementAndGet();
            RelayPath current = path;
            return new Relay.Route(current, current);
        });
    }

    /// The connections that are open carry nothing more, not even their end. New ones work.
    public void silenceOpenConnections() {
        RelayPath old = path;
        path = relay.newPath();
        old.set(true, Duration.ZERO);
    }

    /// How many were made so far, also while the API server was away.
    public int connections() {
        return connections.get();
    }

    /// A kubeconfig that leads this user through the relay.
    public Path kubeconfig(String user) {
        Path direct = new Credentials(home.credentials()).kubeconfig(user);
        Path relayed = direct.resolveSibling("relayed-" + direct.getFileName());
        String address = Ports.LOOPBACK + ":";
        Folders.write(
                relayed,
                Folders.read(direct).orElseThrow().replace(address + home.port(Home.API_SERVER), address + port));
        return relayed;
    }

    boolean isOpen() {
        return relay.isOpen();
    }

    @Override
    public void close() {
        relay.close();
    }
}
