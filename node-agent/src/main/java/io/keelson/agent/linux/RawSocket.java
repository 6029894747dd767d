package io.keelson.agent.linux;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.engine.host.Pages;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;

/// A socket whose descriptor can be handed to the kernel, or polled beside others, which the JDK's sockets do not
/// allow.
public final class RawSocket implements Closeable {
    private static final short AF_UNIX = 1;
    private static final int AF_NETLINK = 16;
    private static final int SOCK_STREAM = 1;
    private static final int SOCK_RAW = 3;
    private static final int NETLINK_GENERIC = 16;
    private static final int MSG_NOSIGNAL = 0x4000;
    private static final int MSG_WAITALL = 0x100;
    private static final int MSG_DONTWAIT = 0x40;
    private static final int SOL_SOCKET = 1;
    private static final int SO_RCVTIMEO = 20;
    private static final int SO_SNDTIMEO = 21;
    private static final int SO_SNDBUFFORCE = 32;

    private final int number;
    private final String name;

    private RawSocket(int family, int type, int protocol, String name) throws IOException {
        this.number = (int) Syscall.SOCKET.require(name, family, type | Syscall.O_CLOEXEC, protocol, 0);
        this.name = name;
    }

    static RawSocket genericNetlink() throws IOException {
        return new RawSocket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC, "netlink");
    }

    /// @param limit on each wait, in whole seconds; zero for none
    public static RawSocket connect(Path path, Duration limit) throws IOException {
        var socket = new RawSocket(AF_UNIX, SOCK_STREAM, 0, path.toString());
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment time = arena.allocateFrom(ValueLayout.JAVA_LONG, limit.toSeconds(), 0);
            socket.set(SO_RCVTIMEO, time);
            socket.set(SO_SNDTIMEO, time);
            MemorySegment address = arena.allocate(Short.BYTES + socket.name.getBytes(UTF_8).length + 1L, Short.BYTES);
            address.set(ValueLayout.JAVA_SHORT, 0, AF_UNIX);
            address.setString(Short.BYTES, socket.name);
            socket.call(Syscall.CONNECT, address, 0);
            return socket;
        } catch (IOException failure) {
            socket.close();
            throw failure;
        }
    }

    public int descriptor() {
        return number;
    }

    /// Lets so much wait to be read before a sender blocks. It takes `CAP_NET_ADMIN`.
    public void setSendBuffer(int bytes) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            // The kernel doubles the value.
            set(SO_SNDBUFFORCE, arena.allocateFrom(ValueLayout.JAVA_INT, bytes / 2));
        }
    }

    public void send(byte[] message) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            if (call(Syscall.SENDTO, arena.allocateFrom(ValueLayout.JAVA_BYTE, message), MSG_NOSIGNAL)
                    < message.length) {
                throw new EOFException(name + " took only a part of a message");
            }
        }
    }

    /// Waits for one datagram, or on a stream for `limit` bytes or its end.
    public ByteBuffer receive(int limit) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(limit);
            long length = call(Syscall.RECVFROM, buffer, MSG_WAITALL);
            return ByteBuffer.wrap(buffer.asSlice(0, length).toArray(ValueLayout.JAVA_BYTE));
        }
    }

    /// Sends what fits of a direct buffer with no wait, and returns how much that was.
    public int offer(ByteBuffer source) throws IOException {
        long count =
                Syscall.SENDTO.call(number, Pages.address(source), source.remaining(), MSG_NOSIGNAL | MSG_DONTWAIT);
        return count == -Syscall.EAGAIN ? 0 : (int) Syscall.SENDTO.check(count, name);
    }

    /// Adds what has come to a direct buffer, with no wait.
    public void poll(ByteBuffer target) throws IOException {
        long count = Syscall.RECVFROM.call(number, Pages.address(target), target.remaining(), MSG_DONTWAIT);
        if (count == 0) {
            throw new EOFException(name + " was closed");
        }
        if (count != -Syscall.EAGAIN) {
            target.position(target.position() + (int) Syscall.RECVFROM.check(count, name));
        }
    }

    private void set(int option, MemorySegment value) throws IOException {
        Syscall.SETSOCKOPT.require(name, number, SOL_SOCKET, option, value.address(), value.byteSize(), 0);
    }

    private long call(Syscall syscall, MemorySegment buffer, int flags) throws IOException {
        return syscall.require(name, number, buffer.address(), buffer.byteSize(), flags);
    }

    @Override
    public void close() throws IOException {
        Syscall.CLOSE.require(name, number, 0, 0, 0);
    }
}
