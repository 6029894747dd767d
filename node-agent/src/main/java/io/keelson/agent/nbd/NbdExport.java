package io.keelson.agent.nbd;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.agent.attachment.BlockDevice;
import io.keelson.agent.linux.EpollLoop;
import io.keelson.agent.linux.ListeningSocket;
import io.netty.channel.Channel;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// One device on one socket, with its connections.
public final class NbdExport {
    static final int MAX_CONNECTIONS = 32;

    private static final Logger LOG = LoggerFactory.getLogger(NbdExport.class);

    private final EpollLoop loop;
    private final Budget budget;
    private final BlockDevice device;
    private final String uri;
    /// A closed connection stays until the device has answered its requests, or reconnecting would escape the limits.
    private final Set<NbdConnection> connections = new HashSet<>();

    private final ListeningSocket socket;
    private boolean refusing;

    NbdExport(EpollLoop loop, Budget budget, Path path, BlockDevice device) throws IOException {
        this.loop = loop;
        this.budget = budget;
        this.device = device;
        this.uri = "nbd+unix:///" + escape(device.volumeName()) + "?socket=" + escape(path.toString());
        this.socket = ListeningSocket.unix(loop, path, this::accept);
    }

    public String uri() {
        return uri;
    }

    /// Sends the replies that are ready, closes every connection and removes the socket file. Called on the loop.
    public void close() {
        socket.close();
        List.copyOf(connections).forEach(NbdConnection::shutDown);
    }

    private void accept(Channel channel) {
        var connection = new NbdConnection(loop, channel, device, budget, connections::remove);
        boolean full = connections.size() >= MAX_CONNECTIONS;
        if (full && !refusing) {
            LOG.warn("Refusing NBD clients of {}: it has {} connections already", device.volumeName(), MAX_CONNECTIONS);
        }
        refusing = full;
        if (full) {
            connection.refuse();
        } else {
            connections.add(connection);
            connection.start();
        }
    }

    private static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace("%2F", "/");
    }
}
