package io.keelson.agent.device;

import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Serves each connection to a unix socket on a thread of its own. Only this user can connect.
final class UnixServer implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(UnixServer.class);

    private final Path path;
    private final ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);

    interface Handler {
        void serve(SocketChannel client) throws IOException;
    }

    /// @param path in a directory that others cannot enter
    UnixServer(Path path, Handler handler) throws IOException {
        this.path = path;
        Files.deleteIfExists(path);
        listener.bind(UnixDomainSocketAddress.of(path));
        Thread.ofPlatform().name("accept").start(() -> accept(handler));
    }

    private void accept(Handler handler) {
        while (listener.isOpen()) {
            try {
                SocketChannel client = listener.accept();
                Thread.ofPlatform().name("serve").daemon().start(() -> serve(handler, client));
            } catch (IOException failure) {
                LOG.debug("Cannot accept on {}", path, failure);
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            }
        }
    }

    private void serve(Handler handler, SocketChannel client) {
        try (client) {
            handler.serve(client);
        } catch (IOException failure) {
            LOG.debug("A connection to {} broke", path, failure);
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        Files.deleteIfExists(path);
    }
}
