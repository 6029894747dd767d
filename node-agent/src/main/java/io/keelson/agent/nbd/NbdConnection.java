package io.keelson.agent.nbd;

import static io.netty.buffer.Unpooled.EMPTY_BUFFER;

import io.keelson.agent.linux.EpollLoop;
import io.keelson.agent.linux.SocketConnection;
import io.keelson.agent.nbd.Nbd.Command;
import io.keelson.agent.nbd.Negotiation.Phase;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Pages;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// One client: the handshake, then requests. It stops reading while the next request does not fit its budget.
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports these failures to the channel's handler or listener.
final class NbdConnection extends SocketConnection {
    private static final Duration HANDSHAKE_TIME = Duration.ofSeconds(30);
    private static final int INBOX_BYTES = 128 << 10;
    /// From this size on a payload is read straight into an aligned buffer. Smaller ones are copied out of the inbox.
    private static final int LARGE_PAYLOAD_BYTES = 64 << 10;

    private static final int SEND_BUFFER_BYTES = 2 << 20;

    private final Negotiation negotiation;
    private final Commands commands;
    private final Budget.Account account;
    private final ReplyBatch replies;
    private final Consumer<String> onDrop;
    private final Consumer<NbdConnection> onFinish;

    /// The write whose payload is arriving.
    private @Nullable Request writing;

    private ByteBuf payload = EMPTY_BUFFER;
    private Loop.Timer handshakeTimer = () -> {};
    private boolean lastWasLarge;
    private boolean inputEnded;
    /// No more requests are taken, and the connection closes when the last is answered.
    private boolean draining;

    /// @param onDrop hears why a client is turned away or cut off
    /// @param onFinish hears that the connection is closed and all its requests are answered
    NbdConnection(
            EpollLoop loop,
            Channel channel,
            BlockDevice device,
            Budget.Share share,
            Consumer<String> onDrop,
            Consumer<NbdConnection> onFinish) {
        super(loop, channel);
        this.negotiation = new Negotiation(device, message -> channel.writeAndFlush(message, channel.voidPromise()));
        this.commands = new Commands(device, negotiation, this::reply);
        this.account = share.open(this::resume);
        this.replies = new ReplyBatch(channel, this::finished);
        this.onDrop = onDrop;
        this.onFinish = onFinish;
    }

    void start() {
        channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
        channel.config().setOption(ChannelOption.SO_SNDBUF, SEND_BUFFER_BYTES);
        register();
        negotiation.greet();
        handshakeTimer = loop.after(HANDSHAKE_TIME, () -> drop("the handshake took too long"));
    }

    void refuse(String reason) {
        register();
        drop(reason);
    }

    void shutDown() {
        replies.send();
        close("the export was closed");
    }

    private void drop(String reason) {
        onDrop.accept(reason);
        close(reason);
    }

    @Override
    protected ByteBuf readTarget() {
        if (writing != null && lastWasLarge) {
            return payload;
        }
        // One large write suggests another, whose payload should not pass through the inbox.
        return inboxWithRoom(lastWasLarge && !inputEnded ? Nbd.REQUEST_HEADER_BYTES : INBOX_BYTES);
    }

    @Override
    protected void process() {
        Step step = Step.ADVANCED;
        try {
            while (step == Step.ADVANCED && isOpen()) {
                step = advance(inbox());
            }
        } catch (ProtocolException e) {
            drop(describe(e));
        }
        if (step == Step.NEEDS_INPUT && inputEnded) {
            drain();
        }
        if (isOpen() && !inputEnded) {
            channel.config().setAutoRead(step == Step.NEEDS_INPUT);
        }
    }

    private enum Step {
        ADVANCED,
        NEEDS_INPUT,
        HELD_BACK
    }

    private Step advance(ByteBuf input) throws ProtocolException {
        if (draining) {
            return Step.HELD_BACK;
        }
        if (negotiation.phase() != Phase.TRANSMISSION) {
            return negotiate(input);
        }
        return writing == null ? takeRequest(input) : takePayload(writing, input);
    }

    private Step negotiate(ByteBuf input) throws ProtocolException {
        if (!channel.isWritable()) {
            return Step.HELD_BACK;
        }
        if (!negotiation.consume(input)) {
            return Step.NEEDS_INPUT;
        }
        if (negotiation.phase() == Phase.ABORTED) {
            drain();
        } else if (negotiation.phase() == Phase.TRANSMISSION) {
            handshakeTimer.cancel();
        }
        return Step.ADVANCED;
    }

    private Step takeRequest(ByteBuf input) throws ProtocolException {
        if (!input.isReadable(Nbd.REQUEST_HEADER_BYTES)) {
            return Step.NEEDS_INPUT;
        }
        Request request = Request.peek(input);
        if (request.command() == Command.DISCONNECT) {
            drain();
            return Step.HELD_BACK;
        }
        boolean write = request.command() == Command.WRITE;
        if (!account.tryAdmit(request.costBytes(), write)) {
            return Step.HELD_BACK;
        }
        input.skipBytes(Nbd.REQUEST_HEADER_BYTES);
        int length = write ? (int) request.length() : 0;
        lastWasLarge = length >= LARGE_PAYLOAD_BYTES;
        if (length == 0) {
            commands.execute(request, EMPTY_BUFFER);
        } else {
            writing = request;
            payload = lastWasLarge
                    ? Pages.alignedAt(loop.allocator(), length, 0)
                    : loop.allocator().directBuffer(length, length);
        }
        return Step.ADVANCED;
    }

    private Step takePayload(Request request, ByteBuf input) {
        if (input.isReadable()) {
            payload.writeBytes(input, Math.min(input.readableBytes(), payload.writableBytes()));
        }
        if (payload.isWritable()) {
            return Step.NEEDS_INPUT;
        }
        commands.execute(request, detachPayload());
        return Step.ADVANCED;
    }

    private ByteBuf detachPayload() {
        ByteBuf detached = payload;
        payload = EMPTY_BUFFER;
        writing = null;
        return detached;
    }

    private void reply(Reply reply) {
        if (reply.request().command() == Command.WRITE) {
            account.writeEnded(reply.request().costBytes());
        }
        replies.add(reply);
        if (replies.isFull() || !isOpen()) {
            replies.send();
        } else {
            flushAtEndOfTurn();
        }
    }

    @Override
    protected void flush() {
        replies.send();
    }

    @Override
    protected void inputEnded() {
        inputEnded = true;
    }

    /// A write whose payload is incomplete is dropped whole.
    private void drain() {
        draining = true;
        Request incomplete = writing;
        if (incomplete != null) {
            detachPayload().release();
            account.writeEnded(incomplete.costBytes());
            account.release(1, incomplete.costBytes());
        }
        finishIfDrained();
    }

    private void finished(int requests, int costBytes) {
        account.release(requests, costBytes);
        finishIfDrained();
    }

    private void finishIfDrained() {
        if (draining && account.isIdle()) {
            close("the client disconnected");
            onFinish.accept(this);
        }
    }

    @Override
    protected void closed(String reason) {
        handshakeTimer.cancel();
        account.close();
        replies.send();
        drain();
    }
}
