package io.keelson.agent.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Accepts connections. It is made and closed on the loop, and listens from the moment that it exists.
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports these failures to the channel's handler or listener.
public final class ListeningSocket {
    private static final Logger LOG = LoggerFactory.getLogger(ListeningSocket.class);
    public static final int MAX_UNIX_PATH_BYTES = 107;
    private static final int FILE_TYPE_BITS = 0xF000;
    private static final int SOCKET_TYPE = 0xC000;
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(1);

    private final Channel channel;

    private ListeningSocket(EpollLoop loop, Channel channel, SocketAddress address, Consumer<Channel> accepted)
            throws IOException {
        this.channel = channel;
        channel.pipeline().addLast(acceptor(loop, accepted));
        ChannelFuture step = loop.register(channel);
        if (step.isSuccess()) {
            step = channel.bind(address);
        }
        if (!step.isSuccess()) {
            close();
            throw new IOException("cannot listen on " + address + ": " + step.cause(), step.cause());
        }
    }

    public static ListeningSocket tcp(EpollLoop loop, InetSocketAddress address, Consumer<Channel> accepted)
            throws IOException {
        return new ListeningSocket(loop, new EpollServerSocketChannel(), address, accepted);
    }

    /// Only this user can connect. A socket file left at `path` is replaced, and closing removes the new one.
    public static ListeningSocket unix(EpollLoop loop, Path path, Consumer<Channel> accepted) throws IOException {
        String name = path.toString();
        if (name.getBytes(UTF_8).length > MAX_UNIX_PATH_BYTES) {
            throw new IOException("cannot listen on %s: a socket's path has at most %d bytes. Use a shorter directory."
                    .formatted(name, MAX_UNIX_PATH_BYTES));
        }
        removeStaleSocket(path);
        var channel = new EpollServerDomainSocketChannel();
        // The file takes its mode from the socket, so there is no moment at which others could connect.
        long result = Syscall.FCHMOD.call(channel.fd().intValue(), Syscall.OWNER_READ_WRITE, 0, 0);
        if (result < 0) {
            channel.fd().close();
        }
        Syscall.FCHMOD.check(result, name);
        return new ListeningSocket(loop, channel, new DomainSocketAddress(name), accepted);
    }

    public SocketAddress address() {
        return channel.localAddress();
    }

    public void close() {
        if (channel.isOpen()) {
            channel.close();
        }
    }

    private static void removeStaleSocket(Path path) throws IOException {
        if (!Files.exists(path, NOFOLLOW_LINKS)) {
            return;
        }
        if (((int) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS) & FILE_TYPE_BITS) != SOCKET_TYPE) {
            throw new IOException("cannot listen on " + path + ": it exists and is not a socket. Move it away.");
        }
        Files.delete(path);
    }

    private static ChannelHandler acceptor(EpollLoop loop, Consumer<Channel> accepted) {
        return new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object connection) {
                loop.runGuarded(() -> accepted.accept((Channel) connection));
            }

            // Out of descriptors, the socket stays ready, and trying again at once would spin.
            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                Channel listening = context.channel();
                LOG.warn("Cannot accept a connection on {}: {}", listening.localAddress(), cause.toString());
                listening.config().setAutoRead(false);
                loop.after(PAUSE_AFTER_FAILURE, () -> listening.config().setAutoRead(true));
            }
        };
    }
}
