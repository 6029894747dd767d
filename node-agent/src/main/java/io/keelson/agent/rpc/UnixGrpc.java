package io.keelson.agent.rpc;

import com.google.protobuf.Empty;
import io.grpc.BindableService;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.linux.Work;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// gRPC servers and channels on unix sockets. Each call runs on a thread of its own, apart from the data loop.
public final class UnixGrpc implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(UnixGrpc.class);

    private final EventLoopGroup group =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("grpc", true), EpollIoHandler.newFactory());
    private final List<Server> servers = new ArrayList<>();

    public interface Answer<T> {
        T get() throws IOException, StatusException;
    }

    /// Ends a call with its answer, or with the reason why there is none.
    public static <T> void answer(StreamObserver<T> reply, Answer<T> answer) {
        try {
            reply.onNext(answer.get());
            reply.onCompleted();
        } catch (StatusException refusal) {
            reply.onError(refusal);
        } catch (AgentDevices.AbsentException absence) {
            reply.onError(
                    Status.UNAVAILABLE.withDescription(absence.getMessage()).asException());
        } catch (IOException failure) {
            // The message of many a subclass is only a path.
            String reason = failure.getClass() == IOException.class ? failure.getMessage() : failure.toString();
            LOG.warn("A request failed: {}", reason);
            reply.onError(Status.INTERNAL.withDescription(reason).asException());
        }
    }

    /// As [#answer], for a call that has no result.
    public static void perform(StreamObserver<Empty> reply, Work work) {
        answer(reply, () -> {
            work.run();
            return Empty.getDefaultInstance();
        });
    }

    public void listen(Path socket, BindableService... services) throws IOException {
        listen(socket, _ -> {}, services);
    }

    /// @param callers takes the process ID behind each connection, before its first call; 0 for one that this
    ///     process cannot see
    public void listen(Path socket, LongConsumer callers, BindableService... services) throws IOException {
        Files.deleteIfExists(socket);
        var builder = NettyServerBuilder.forAddress(new DomainSocketAddress(socket.toString()))
                .channelFactory(() -> listener(callers))
                .withChildOption(ChannelOption.SO_KEEPALIVE, null)
                .bossEventLoopGroup(group)
                .workerEventLoopGroup(group);
        List.of(services).forEach(builder::addService);
        servers.add(builder.build().start());
    }

    private static EpollServerDomainSocketChannel listener(LongConsumer callers) {
        var listener = new EpollServerDomainSocketChannel();
        listener.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object accepted) throws IOException {
                callers.accept(
                        ((EpollDomainSocketChannel) accepted).peerCredentials().pid());
                context.fireChannelRead(accepted);
            }
        });
        return listener;
    }

    /// The caller shuts it down.
    public ManagedChannel connect(Path socket) {
        return NettyChannelBuilder.forAddress(new DomainSocketAddress(socket.toString()))
                .channelType(EpollDomainSocketChannel.class)
                .withOption(ChannelOption.SO_KEEPALIVE, null)
                .eventLoopGroup(group)
                .overrideAuthority("localhost")
                .usePlaintext()
                .build();
    }

    @Override
    public void close() {
        servers.reversed().forEach(Server::shutdownNow);
        group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
