package io.keelson.agent.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.agent.linux.EpollLoop;
import io.keelson.agent.linux.SocketConnection;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Network;
import io.keelson.transfer.PinnedKeys;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.unix.RawUnixChannelOption;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/// Frames over one TLS connection.
///
/// It drives the engine itself, where Netty's `SslHandler` would be less code. That lets it decrypt straight into a
/// frame's final buffer, and encrypt only as fast as the socket drains instead of queueing a second copy of
/// everything.
@SuppressWarnings("FutureReturnValueIgnored") // Netty reports these failures to the channel's handler or listener.
public final class TlsConnection extends SocketConnection {
    private static final int RECORD_BYTES = 16 << 10;
    private static final int RECORD_OVERHEAD_BYTES = 128;
    /// For one read or write call: large enough to make calls rare, small enough to stay in the processor's cache.
    private static final int BATCH_BYTES = 256 << 10;
    private static final int BATCHES_PER_TURN = 8;

    private static final int IPPROTO_TCP = 6;
    private static final int TCP_CONGESTION = 13;

    /// The longest that an unhurried frame waits for others.
    private static final Duration HOLD_TIME = Duration.ofMillis(2);
    /// Ends a lane whose packets vanish while the other lane keeps the link alive.
    private static final int UNACKNOWLEDGED_MILLIS = 15_000;

    /// Called on the loop, until `closed`.
    public interface Owner {
        /// The other end has proved that it holds a known key.
        default void secured(TlsConnection connection) throws IOException {}

        /// Any bytes have arrived, perhaps only part of a record.
        default void arrived() {}

        /// Plaintext has arrived, and is about to be cut into frames.
        default void heard() {}

        /// Lends a frame.
        void received(TlsConnection connection, ByteBuf frame) throws IOException;

        void closed(TlsConnection connection, String reason);
    }

    private final SSLEngine engine;
    private final FrameQueue outgoing;
    private final FrameAssembler incoming;
    /// Set while all that is queued is unhurried.
    private final Alarm holding;

    private Owner owner;
    private @Nullable String peerFingerprint;

    TlsConnection(EpollLoop loop, Channel channel, SSLEngine engine, Owner owner) {
        super(loop, channel);
        this.engine = engine;
        this.owner = owner;
        this.holding = new Alarm(loop, this::flushAtEndOfTurn);
        this.outgoing = new FrameQueue(loop.allocator());
        this.incoming = new FrameAssembler(loop.allocator());
        incoming.limitFrames(RECORD_BYTES); // Until it joins a link: there may be hundreds that have not.
    }

    void start() {
        channel.config().setOption(EpollChannelOption.TCP_USER_TIMEOUT, UNACKNOWLEDGED_MILLIS);
        channel.config().setOption(ChannelOption.TCP_NODELAY, true);
        preferCubic();
        channel.config().setWriteBufferWaterMark(new WriteBufferWaterMark(BATCH_BYTES / 4, BATCH_BYTES / 2));
        register();
    }

    /// Where BBR is the default, its pacing costs timer interrupts, and its probing stalls a link every few seconds.
    private void preferCubic() {
        byte[] name = "cubic".getBytes(UTF_8);
        var option = new RawUnixChannelOption("TCP_CONGESTION", IPPROTO_TCP, TCP_CONGESTION, name.length);
        try {
            channel.config().setOption(option, ByteBuffer.wrap(name));
        } catch (ChannelException notOffered) {
            // The host's own choice works too.
        }
    }

    void dial(InetSocketAddress address) {
        start();
        var dialed = channel.newPromise();
        dialed.addListener(_ -> loop.soon(dialed.isSuccess() ? this::resume : () -> close(describe(dialed.cause()))));
        channel.connect(address, dialed);
    }

    void handOver(Owner next) {
        owner = next;
        incoming.limitFrames(Network.MAX_FRAME_BYTES);
    }

    public boolean provedKey(String fingerprint) {
        return fingerprint.equals(peerFingerprint);
    }

    /// Sends the parts as one frame, and releases them.
    public void send(List<ByteBuf> frame) {
        if (isOpen()) {
            send(frame, true);
        } else {
            frame.forEach(ByteBuf::release);
        }
    }

    void send(List<ByteBuf> frame, boolean hurried) {
        boolean othersWait = outgoing.queuedBytes() > 0 && !holding.isSet();
        outgoing.addFrame(frame);
        if (hurried || othersWait || outgoing.queuedBytes() >= BATCH_BYTES) {
            holding.cancel();
            flushAtEndOfTurn();
        } else {
            holding.set(HOLD_TIME);
        }
    }

    public long backlogBytes() {
        return outgoing.weightBytes();
    }

    /// What is queued already serves as one.
    void sendHeartbeat() {
        if (outgoing.queuedBytes() == 0) {
            outgoing.addHeartbeat();
            flushAtEndOfTurn();
        }
    }

    @Override
    protected ByteBuf readTarget() {
        return inboxWithRoom(peerFingerprint == null ? RECORD_BYTES : BATCH_BYTES);
    }

    @Override
    protected void process() throws IOException {
        if (inbox().isReadable()) {
            owner.arrived();
        }
        ByteBuf scratch = loop.allocator().directBuffer(RECORD_BYTES);
        try {
            if (peerFingerprint == null) {
                shakeHands(scratch);
            }
            if (peerFingerprint != null) {
                decrypt(scratch);
            }
        } finally {
            scratch.release();
        }
        if (canSend()) {
            flushAtEndOfTurn();
        }
    }

    private void shakeHands(ByteBuf scratch) throws IOException {
        while (true) {
            // NOT_HANDSHAKING here means not begun, and wrapping begins it.
            boolean listens = engine.getHandshakeStatus() == HandshakeStatus.NEED_UNWRAP;
            SSLEngineResult result = listens ? unwrap(scratch) : sendHandshake();
            if (result.getHandshakeStatus() == HandshakeStatus.FINISHED) {
                peerFingerprint = PinnedKeys.fingerprintOf(engine.getSession().getPeerCertificates()[0]);
                owner.secured(this);
                return;
            }
            if (listens && !advanced(result)) {
                return;
            }
        }
    }

    private SSLEngineResult sendHandshake() throws SSLException {
        ByteBuf records = loop.allocator().directBuffer(2 * RECORD_BYTES);
        try {
            SSLEngineResult result = wrap(ByteBuffer.allocate(0), records);
            channel.writeAndFlush(records.retain(), channel.voidPromise());
            return result;
        } finally {
            records.release();
        }
    }

    private void decrypt(ByteBuf scratch) throws IOException {
        deliver(scratch);
        boolean more = inbox().isReadable();
        while (more && isOpen()) {
            ByteBuf partial = incoming.partial();
            ByteBuf target = partial == null ? scratch.clear() : partial;
            unwrap(target);
            // The engine holds back plaintext only when the target is full.
            more = inbox().isReadable() || !target.isWritable();
            deliver(scratch);
        }
    }

    private void deliver(ByteBuf plaintext) throws IOException {
        if (plaintext.isReadable() && isOpen()) {
            owner.heard();
        }
        while (isOpen()) {
            ByteBuf frame = incoming.next(plaintext);
            if (frame == null) {
                return;
            }
            try {
                owner.received(this, frame);
            } finally {
                frame.release();
            }
        }
    }

    @Override
    protected void flush() throws SSLException {
        ByteBuf scratch = loop.allocator().directBuffer(RECORD_BYTES);
        try {
            for (int i = 0; i < BATCHES_PER_TURN && canSend(); i++) {
                sendBatch(scratch);
            }
        } finally {
            scratch.release();
        }
        if (canSend()) {
            flushAtEndOfTurn();
        }
    }

    private boolean canSend() {
        return outgoing.queuedBytes() > 0 && !holding.isSet() && channel.isWritable();
    }

    private void sendBatch(ByteBuf scratch) throws SSLException {
        // A short tail, such as a header makes of a round payload, is not worth a call of its own.
        long queued = outgoing.queuedBytes();
        int batchBytes = (int) (queued <= BATCH_BYTES + RECORD_BYTES ? queued : BATCH_BYTES);
        int overhead = Math.ceilDiv(batchBytes, RECORD_BYTES) * RECORD_OVERHEAD_BYTES;
        ByteBuf records = loop.allocator().directBuffer(batchBytes + overhead);
        try {
            while (queued - outgoing.queuedBytes() < batchBytes) {
                SSLEngineResult result = wrap(outgoing.peek(scratch), records);
                outgoing.skip(result.bytesConsumed());
                if (result.bytesConsumed() == 0) {
                    break; // The engine had messages of its own to send first.
                }
            }
            channel.writeAndFlush(records.retain(), channel.voidPromise());
        } finally {
            records.release();
        }
    }

    private SSLEngineResult wrap(ByteBuffer plaintext, ByteBuf records) throws SSLException {
        return account(engine.wrap(plaintext, room(records)), records);
    }

    private SSLEngineResult unwrap(ByteBuf plaintext) throws SSLException {
        ByteBuf records = inbox();
        ByteBuffer source = records.internalNioBuffer(records.readerIndex(), records.readableBytes());
        SSLEngineResult result = engine.unwrap(source, room(plaintext));
        records.skipBytes(result.bytesConsumed());
        if (peerFingerprint != null && records.isReadable() && !advanced(result)) {
            throw new SSLException("TLS is stuck: " + result);
        }
        return account(result, plaintext);
    }

    private static SSLEngineResult account(SSLEngineResult result, ByteBuf output) throws SSLException {
        if (result.getStatus() == SSLEngineResult.Status.CLOSED) {
            throw new SSLException("the TLS session ended");
        }
        output.writerIndex(output.writerIndex() + result.bytesProduced());
        return result;
    }

    private static ByteBuffer room(ByteBuf buffer) {
        return buffer.internalNioBuffer(buffer.writerIndex(), buffer.writableBytes());
    }

    private static boolean advanced(SSLEngineResult result) {
        return result.bytesConsumed() > 0 || result.bytesProduced() > 0;
    }

    @Override
    protected void closed(String reason) {
        holding.cancel();
        outgoing.discard();
        incoming.discard();
        ReferenceCountUtil.release(engine);
        owner.closed(this, reason);
    }
}
