package io.keelson.agent.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.keelson.engine.host.Pages;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// The server's end of a FUSE mount. One thread uses it, but for [#wake] and [#send]. Closing it fails all that the
/// kernel has asked, or asks later.
public final class FuseChannel implements Closeable {
    private static final String DEVICE = "/dev/fuse";
    private static final int O_NONBLOCK = 0x800;
    private static final int MS_NOSUID_NODEV = 6;
    private static final int POLLIN = 1;
    private static final int POLLOUT = 4;
    private static final int WATCHED = 3;
    private static final int NO_DESCRIPTOR = -1;

    private final Descriptor device = Descriptor.open(DEVICE, DEVICE, O_NONBLOCK);
    private final Descriptor wakeUp;
    private final Polling polling = new Polling();

    /// Each `struct pollfd` is a descriptor, and then the events that are wanted and found.
    private final MemorySegment watched = Arena.ofAuto().allocate(JAVA_INT, 2L * WATCHED);
    private final MemorySegment timeout = Arena.ofAuto().allocate(JAVA_LONG, 2);
    private long wokenNanos = System.nanoTime();

    /// What has something to read.
    public record Ready(boolean requests, boolean socket) {}

    /// Mounts over `file` a regular file that only root can open.
    public FuseChannel(Path file, int maxReadBytes) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            String options =
                    "fd=%d,rootmode=100000,user_id=0,group_id=0,max_read=%d".formatted(device.number(), maxReadBytes);
            long source = arena.allocateFrom("keelson").address();
            long target = arena.allocateFrom(file.toString()).address();
            long type = arena.allocateFrom("fuse").address();
            long data = arena.allocateFrom(options).address();
            Syscall.MOUNT.require(file.toString(), source, target, type, MS_NOSUID_NODEV, data, 0);
            wakeUp = Descriptor.openEvent();
        } catch (IOException failure) {
            device.close();
            throw failure;
        }
    }

    /// Reads one request into the direct buffer, from its start. Returns false if there is none.
    public boolean receive(ByteBuffer request) throws IOException {
        long count = device.attempt(Syscall.READ, Pages.address(request.clear()), request.capacity(), 0, 0);
        if (count == -Syscall.EAGAIN) {
            return false;
        }
        request.limit((int) Syscall.READ.check(count, DEVICE));
        return true;
    }

    public void send(ByteBuffer reply) throws IOException {
        long count = device.attempt(Syscall.WRITE, Pages.address(reply), reply.remaining(), 0, 0);
        if (count != -Syscall.ENOENT) { // The kernel no longer waits for that one.
            Syscall.WRITE.check(count, DEVICE);
        }
    }

    /// Waits for a request if one is wanted, for the socket, for [#wake], or until the time is up.
    public Ready await(boolean wantsRequest, @Nullable RawSocket socket, boolean wantsRoom, Duration limit)
            throws IOException {
        watch(0, wantsRequest ? device.number() : NO_DESCRIPTOR, POLLIN);
        watch(1, socket == null ? NO_DESCRIPTOR : socket.descriptor(), wantsRoom ? POLLIN | POLLOUT : POLLIN);
        watch(2, wakeUp.number(), POLLIN);
        polling.turnWorked(wokenNanos);
        while (poll(polling.isPolling() ? Duration.ZERO : limit) == 0 && polling.isPolling()) {
            polling.turnFoundNothing();
        }
        wokenNanos = System.nanoTime();
        return new Ready(found(0) != 0, (found(1) & ~POLLOUT) != 0);
    }

    /// Ends this wait and every later one.
    public void wake() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            wakeUp.call(Syscall.WRITE, arena.allocateFrom(JAVA_LONG, 1).address(), Long.BYTES, 0);
        }
    }

    private void watch(int index, int descriptor, int events) {
        watched.setAtIndex(JAVA_INT, 2L * index, descriptor);
        watched.setAtIndex(JAVA_INT, 2L * index + 1, events);
    }

    private int found(int index) {
        return watched.getAtIndex(JAVA_INT, 2L * index + 1) >>> Short.SIZE;
    }

    private long poll(Duration limit) throws IOException {
        timeout.setAtIndex(JAVA_LONG, 0, limit.toSeconds());
        timeout.setAtIndex(JAVA_LONG, 1, limit.toNanosPart());
        return Syscall.PPOLL.require(DEVICE, watched.address(), WATCHED, timeout.address(), 0);
    }

    @Override
    public void close() throws IOException {
        try (wakeUp) {
            device.close();
        }
    }
}
