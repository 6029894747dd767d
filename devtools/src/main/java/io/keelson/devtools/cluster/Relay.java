package io.keelson.devtools.cluster;

import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/// Accepts TCP connections, and carries each over two [RelayPath]s to a port on loopback.
final class Relay implements AutoCloseable {
    private final Set<Closeable> sockets = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

    record Route(RelayPath onward, RelayPath back) {}

    interface Router {
        Route route(Socket dialed) throws IOException;
    }

    RelayPath newPath() {
        return new RelayPath(threads);
    }

    void listen(String address, int port, int targetPort, Router router) {
        ServerSocket listener = Folders.unchecked(() -> new ServerSocket(port, 0, InetAddress.ofLiteral(address)));
        sockets.add(listener);
        threads.execute(() -> accept(listener, targetPort, router));
    }

    boolean isOpen() {
        return !threads.isShutdown();
    }

    @Override
    public void close() {
        threads.shutdownNow();
        List.copyOf(sockets).forEach(this::discard);
    }

    private void accept(ServerSocket listener, int targetPort, Router router) {
        try {
            while (true) {
                Socket dialed = listener.accept();
                sockets.add(dialed);
                threads.execute(() -> carry(dialed, targetPort, router));
            }
        } catch (IOException _) {
            discard(listener);
        }
    }

    private void carry(Socket dialed, int targetPort, Router router) {
        var onward = new Socket();
        sockets.add(onward);
        Runnable hangUp = () -> List.of(dialed, onward).forEach(this::discard);
        try {
            Route route = router.route(dialed);
            onward.connect(new InetSocketAddress(InetAddress.ofLiteral(Ports.LOOPBACK), targetPort));
            dialed.setTcpNoDelay(true);
            onward.setTcpNoDelay(true);
            route.onward().carry(dialed, onward, hangUp);
            route.back().carry(onward, dialed, hangUp);
        } catch (IOException _) {
            hangUp.run();
        }
    }

    private void discard(Closeable socket) {
        sockets.remove(socket);
        Folders.unchecked(() -> {
            socket.close();
            return socket;
        });
    }
}
