package io.keelson.agent.nbd;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.agent.linux.EpollLoop;
import io.keelson.agent.linux.ListeningSocket;
import io.keelson.engine.client.BlockDevice;
import io.netty.channel.Channel;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// One device on one socket, with its connections.
public final class NbdExport {
    private static final Logger LOG = LoggerFactory.getLogger(NbdExport.class);
    private static final Duration BETWEEN_WARNINGS = Duration.ofSeconds(10);

    private final EpollLoop loop;
    private final Budget.Share share;
    private final BlockDevice device;
    private final Path path;
    /// A closed connection stays until the device has answered its requests, or reconnecting would escape the limits.
    private final Set<NbdConnection> connections = new HashSet<>();

    private final ListeningSocket socket;
    private long nextWarningNanos;
    private Runnable whenUnused = () -> {};

    NbdExport(EpollLoop loop, Budget budget, Path path, BlockDevice device) throws IOException {
        this.loop = loop;
        this.share = budget.newShare();
        this.device = device;
        this.path = path;
        this.nextWarningNanos = loop.nowNanos();
        this.socket = ListeningSocket.unix(loop, path, this::accept);
    }

    public Path path() {
        return path;
    }

    /// Runs each time that the last connection is gone and all its requests are answered. Called on the loop.
    public void whenUnused(Runnable action) {
        whenUnused = action;
    }

    public String uri() {
        return "nbd+unix:///" + escape(device.volumeName()) + "?socket=" + escape(path.toString());
    }

    /// Sends the replies that are ready, closes every connection and removes the socket file. Called on the loop.
    public void close() {
        socket.close();
        dropClients();
    }

    /// Closes every connection, and goes on listening. Called on the loop.
    public void dropClients() {
        List.copyOf(connections).forEach(NbdConnection::shutDown);
    }

    private void finished(NbdConnection connection) {
        if (connections.remove(connection)) {
            share.releaseConnection();
            if (connections.isEmpty()) {
                whenUnused.run();
            }
        }
    }

    /// Rationed, so that a client cannot flood the log.
    private void warnOfDrop(String reason) {
        if (loop.nowNanos() - nextWarningNanos >= 0) {
            nextWarningNanos = loop.nowNanos() + BETWEEN_WARNINGS.toNanos();
            LOG.atWarn().addKeyValue("volume", device.volumeName()).log("Dropped an NBD client: {}", reason);
        }
    }

    private void accept(Channel channel) {
        var connection = new NbdConnection(loop, channel, device, share, this::warnOfDrop, this::finished);
        String refusal = share.admitConnection();
        if (refusal == null) {
            connections.add(connection);
            connection.start();
        } else {
            connection.refuse(refusal);
        }
    }

    private static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace("%2F", "/");
    }
}
