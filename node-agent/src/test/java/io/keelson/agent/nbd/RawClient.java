package io.keelson.agent.nbd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;

/// Sends whatever a test asks, well-formed or not.
final class RawClient implements AutoCloseable {
    static final int READ = 0;
    static final int WRITE = 1;
    static final int DISCONNECT = 2;
    static final int FLUSH = 3;
    static final int TRIM = 4;
    static final int BLOCK_STATUS = 7;

    final SocketChannel channel;
    final DataInputStream input;

    RawClient(Path socket) throws IOException {
        channel = SocketChannel.open(UnixDomainSocketAddress.of(socket));
        input = new DataInputStream(Channels.newInputStream(channel));
    }

    RawClient greet(int flags) throws IOException {
        assertThat(new String(input.readNBytes(18), UTF_8)).startsWith("NBDMAGICIHAVEOPT");
        send(bytes().writeInt(flags));
        return this;
    }

    /// Asks for the default export in the oldest way.
    RawClient enter() throws IOException {
        send(option(1, bytes()));
        assertThat(input.readLong()).isEqualTo(MemoryDevice.SIZE_BYTES);
        input.readShort();
        return this;
    }

    static RawClient ready(Path socket) throws IOException {
        return new RawClient(socket).greet(3).enter();
    }

    static ByteBuf bytes() {
        return Unpooled.buffer();
    }

    static ByteBuf option(int option, ByteBuf data) {
        ByteBuf header = bytes().writeBytes("IHAVEOPT".getBytes(UTF_8)).writeInt(option);
        return header.writeInt(data.readableBytes()).writeBytes(data);
    }

    static ByteBuf request(int flags, int type, long offset, int length) {
        ByteBuf header = bytes().writeInt(0x25609513).writeShort(flags).writeShort(type);
        return header.writeLong(42).writeLong(offset).writeInt(length);
    }

    void send(ByteBuf message) throws IOException {
        ByteBuffer remaining = message.nioBuffer();
        while (remaining.hasRemaining()) {
            channel.write(remaining);
        }
    }

    void sendRepeatedly(ByteBuf message, int times) throws IOException {
        ByteBuf all = bytes();
        for (int i = 0; i < times; i++) {
            all.writeBytes(message.slice());
        }
        send(all);
    }

    /// Sends an option, and returns the type of the reply that ends it.
    int negotiate(int option, ByteBuf data) throws IOException {
        send(option(option, data));
        int type;
        do {
            input.skipNBytes(12);
            type = input.readInt();
            input.skipNBytes(input.readInt());
        } while (type > 1);
        return type;
    }

    /// Reads the header of a simple reply, and returns its error.
    int reply() throws IOException {
        assertThat(input.readInt()).isEqualTo(0x67446698);
        int error = input.readInt();
        assertThat(input.readLong()).isEqualTo(42);
        return error;
    }

    int ask(ByteBuf request) throws IOException {
        send(request);
        return reply();
    }

    /// Reads a whole structured reply of one chunk, and returns its payload.
    ByteBuf chunk(int type) throws IOException {
        assertThat(input.readLong()).isEqualTo(0x668e33ef_0001_0000L | type);
        assertThat(input.readLong()).isEqualTo(42);
        return Unpooled.wrappedBuffer(input.readNBytes(input.readInt()));
    }

    byte[] read(long offset, int length) throws IOException {
        assertThat(ask(request(0, READ, offset, length))).isZero();
        return input.readNBytes(length);
    }

    boolean wasDropped() throws IOException {
        try {
            return input.read() == -1;
        } catch (SocketException _) {
            return true; // Reset, since the server left input unread.
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
