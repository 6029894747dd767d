package io.keelson.agent.linux;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.io.IOException;

/// A stream socket on the loop. Its subclass chooses the buffer that each read fills, which lets a payload land where
/// it will stay, and sends its output once in a turn. An idle connection holds no buffer.
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports these failures to the channel's handler or listener.
public abstract class SocketConnection {
    /// After so many reads, the other sockets get their turn.
    private static final int READS_PER_TURN = 16;

    protected final EpollLoop loop;
    protected final Channel channel;

    private ByteBuf inbox = Unpooled.EMPTY_BUFFER;
    private boolean flushScheduled;
    private boolean closed;

    protected SocketConnection(EpollLoop loop, Channel channel) {
        this.loop = loop;
        this.channel = channel;
    }

    /// The buffer that the next read appends to: [#inboxWithRoom], or another that has room.
    protected abstract ByteBuf readTarget();

    /// Deals with what has been read. It is also called when the socket takes output again, and at the end of input.
    protected abstract void process() throws IOException;

    protected abstract void flush() throws IOException;

    /// Called once, from within [#close].
    protected abstract void closed(String reason);

    /// The other end will send no more. Heard only if the channel allows half closure; otherwise it closes.
    protected void inputEnded() {}

    /// Joins the loop, and starts to read once the socket is connected.
    protected final void register() {
        channel.config().setAllocator(loop.allocator()).setRecvByteBufAllocator(new ReadTargets());
        channel.pipeline().addLast(new Events());
        Throwable failure = loop.register(channel).cause();
        if (failure != null) {
            close(failure.toString());
        }
    }

    public final boolean isOpen() {
        return !closed;
    }

    /// Closes at once, dropping output that the socket has not taken.
    public final void close(String reason) {
        if (closed) {
            return;
        }
        closed = true;
        if (channel.isRegistered()) {
            channel.close();
        }
        closed(reason);
        loop.soon(this::dropInbox); // Later, since the caller may be in the middle of it.
    }

    /// What was read and is not yet consumed.
    protected final ByteBuf inbox() {
        return inbox;
    }

    /// @param capacity the size of the inbox, should it need to be made or to grow
    protected final ByteBuf inboxWithRoom(int capacity) {
        if (inbox.capacity() == 0) {
            inbox = loop.allocator().directBuffer(capacity);
        } else if (!inbox.discardReadBytes().isWritable()) {
            inbox.ensureWritable(capacity);
        }
        return inbox;
    }

    protected final void flushAtEndOfTurn() {
        if (!flushScheduled) {
            flushScheduled = true;
            loop.atEndOfTurn(() -> {
                flushScheduled = false;
                whileOpen(this::flush);
            });
        }
    }

    /// Calls [#process], unless the connection is closed.
    protected final void resume() {
        whileOpen(this::process);
        if (!inbox.isReadable()) {
            dropInbox();
        }
    }

    private void dropInbox() {
        inbox.release();
        inbox = Unpooled.EMPTY_BUFFER;
    }

    private void whileOpen(Work step) {
        try {
            if (!closed) {
                step.run();
            }
        } catch (IOException e) {
            close(describe(e));
        }
    }

    protected static String describe(Throwable failure) {
        if (failure.getCause() != null) {
            return describe(failure.getCause());
        }
        String message = failure.getMessage();
        return message == null ? failure.toString() : message;
    }

    /// Netty raises some events from within a write, so those are put off until the writer has returned.
    private final class Events extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object target) {
            ((ByteBuf) target).release();
            resume();
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            if (channel.isWritable()) {
                loop.soon(SocketConnection.this::resume);
            }
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof ChannelInputShutdownEvent) {
                inputEnded();
                resume();
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            close("the other end closed the connection");
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            if (cause instanceof IOException) {
                loop.soon(() -> close(describe(cause)));
            } else {
                loop.brokenInvariant(cause);
            }
        }
    }

    private final class ReadTargets extends DefaultMaxMessagesRecvByteBufAllocator {
        ReadTargets() {
            super(READS_PER_TURN);
        }

        @Override
        public ExtendedHandle newHandle() {
            return new MaxMessageHandle() {
                @Override
                public ByteBuf allocate(ByteBufAllocator allocator) {
                    return closed
                            ? allocator.directBuffer(guess())
                            : readTarget().retain();
                }

                @Override
                public int guess() {
                    return 1;
                }
            };
        }
    }
}
