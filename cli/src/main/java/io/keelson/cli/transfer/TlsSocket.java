package io.keelson.cli.transfer;

import io.netty.util.ReferenceCountUtil;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;

/// A blocking TLS connection on direct buffers, in which no wait is endless. The JDK's own has streams of arrays, and
/// ciphers that are slow until they are compiled.
final class TlsSocket implements Closeable {
    private static final Duration CONNECT_TIME = Duration.ofSeconds(3);
    private static final int RECORD_ROOM_BYTES = 18 << 10;
    private static final int BATCH_BYTES = 256 << 10;

    private final SSLEngine engine;
    private final Duration silence;
    private final SocketChannel channel = SocketChannel.open();
    private final Selector selector = Selector.open();
    private final ByteBuffer outbound = ByteBuffer.allocateDirect(BATCH_BYTES + RECORD_ROOM_BYTES);
    private final ByteBuffer inbound = ByteBuffer.allocateDirect(BATCH_BYTES).limit(0);

    /// What is left of a record that reached past the end of the last read.
    private final ByteBuffer spill =
            ByteBuffer.allocateDirect(RECORD_ROOM_BYTES).limit(0);

    private TlsSocket(SSLEngine engine, Duration silence) throws IOException {
        this.engine = engine;
        this.silence = silence;
    }

    /// @param silence the longest wait, after which a call throws [SocketTimeoutException]
    static TlsSocket connect(InetSocketAddress address, SSLEngine engine, Duration silence) throws IOException {
        var socket = new TlsSocket(engine, silence);
        try {
            socket.channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
            socket.channel.socket().connect(address, (int) CONNECT_TIME.toMillis());
            socket.channel.configureBlocking(false);
            socket.shakeHands();
            return socket;
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    private void shakeHands() throws IOException {
        engine.beginHandshake();
        while (true) {
            switch (engine.getHandshakeStatus()) {
                case NEED_TASK -> Optional.ofNullable(engine.getDelegatedTask()).ifPresent(Runnable::run);
                case NEED_WRAP -> {
                    requireOpen(engine.wrap(ByteBuffer.allocate(0), outbound));
                    flush();
                }
                case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> refillSpill();
                case FINISHED, NOT_HANDSHAKING -> {
                    return;
                }
            }
        }
    }

    void write(ByteBuffer... sources) throws IOException {
        for (ByteBuffer source : sources) {
            while (source.hasRemaining()) {
                if (outbound.remaining() < RECORD_ROOM_BYTES) {
                    flush();
                }
                requireOpen(engine.wrap(source, outbound));
            }
        }
        flush();
    }

    /// Fills `target`.
    void read(ByteBuffer target) throws IOException {
        while (target.hasRemaining()) {
            if (spill.hasRemaining()) {
                int count = Math.min(spill.remaining(), target.remaining());
                target.put(spill.slice(spill.position(), count));
                spill.position(spill.position() + count);
            } else if (target.remaining() >= RECORD_ROOM_BYTES) {
                unwrap(target);
            } else {
                refillSpill();
            }
        }
    }

    private void refillSpill() throws IOException {
        unwrap(spill.clear());
        spill.flip();
    }

    private void unwrap(ByteBuffer target) throws IOException {
        SSLEngineResult result = requireOpen(engine.unwrap(inbound, target));
        if (result.getStatus() == SSLEngineResult.Status.BUFFER_UNDERFLOW) {
            inbound.compact();
            int count;
            while ((count = channel.read(inbound)) == 0) {
                await(SelectionKey.OP_READ);
            }
            inbound.flip();
            if (count < 0) {
                throw new EOFException("the connection was closed");
            }
        }
    }

    private void flush() throws IOException {
        for (outbound.flip(); outbound.hasRemaining(); ) {
            if (channel.write(outbound) == 0) {
                await(SelectionKey.OP_WRITE);
            }
        }
        outbound.clear();
    }

    private void await(int operation) throws IOException {
        channel.register(selector, operation);
        if (selector.select(_ -> {}, silence.toMillis()) == 0) {
            throw new SocketTimeoutException("no answer for " + silence.toSeconds() + " s");
        }
    }

    private static SSLEngineResult requireOpen(SSLEngineResult result) throws IOException {
        return switch (result.getStatus()) {
            case OK, BUFFER_UNDERFLOW -> result;
            case CLOSED -> throw new EOFException("the TLS session ended");
            case BUFFER_OVERFLOW -> throw new IOException("a TLS record is too large");
        };
    }

    @Override
    public void close() throws IOException {
        try (channel;
                selector) {
            ReferenceCountUtil.release(engine);
        }
    }
}
