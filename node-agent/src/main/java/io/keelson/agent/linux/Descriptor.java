package io.keelson.agent.linux;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.FileSystemException;
import java.util.concurrent.atomic.AtomicInteger;

/// An open file descriptor. It stays open until the last call on it returns, and refuses calls after `close`, so none
/// can reach another file that was given the same number.
final class Descriptor implements Closeable {
    static final int EXISTING = 0;
    static final int CREATE = 0x40;
    static final int O_DIRECT = Syscall.byArchitecture(0x4000, 0x10000);

    private static final int O_RDWR = 0x2;
    private static final int O_DSYNC = 0x1000;
    private static final int O_NOATIME = 0x40000;
    private static final long O_PATH = 0x200000;
    private static final long RESOLVE_IN_ROOT = 0x10;
    private static final int PROT_READ = 1;
    private static final int MAP_SHARED = 1;
    private static final int MS_SYNC = 4;
    private static final int CLOSED = Integer.MIN_VALUE;

    private final int number;
    private final String path;
    /// The number of calls under way, and the [#CLOSED] bit.
    private final AtomicInteger state = new AtomicInteger();

    private Descriptor(long opened, String path) throws IOException {
        this.number = (int) Syscall.OPENAT.check(opened, path);
        this.path = path;
    }

    /// @param name for messages
    static Descriptor open(String path, String name, int flags) throws IOException {
        // Each read after a write would otherwise log a new access time. Only a file's owner may turn that off.
        long opened = openPath(path, flags | O_RDWR | O_NOATIME);
        return new Descriptor(opened == -Syscall.EPERM ? openPath(path, flags | O_RDWR) : opened, name);
    }

    static Descriptor openReadOnly(String path) throws IOException {
        return new Descriptor(openPath(path, EXISTING), path);
    }

    /// An `eventfd`, which is readable once it has been written.
    static Descriptor openEvent() throws IOException {
        return new Descriptor(Syscall.EVENTFD.call(0, Syscall.O_CLOEXEC, 0, 0), "an event");
    }

    /// Opens the same file, whatever its name is by now, for writes that are durable when they return. They bypass
    /// the page cache.
    Descriptor reopenDurable() throws IOException {
        enter();
        try {
            long opened = openPath("/proc/self/fd/" + number, O_RDWR | O_DSYNC | O_DIRECT);
            if (opened == -Syscall.EINVAL) {
                throw new FileSystemException(path, null, "the filesystem refuses O_DIRECT");
            }
            return new Descriptor(opened, path);
        } finally {
            leave();
        }
    }

    /// Finds a file as if this directory were the root. The result only names it, and can neither read nor write.
    Descriptor resolveAsRoot(String file) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            // `struct open_how`: flags, mode and how to resolve.
            MemorySegment how =
                    arena.allocateFrom(ValueLayout.JAVA_LONG, O_PATH | Syscall.O_CLOEXEC, 0, RESOLVE_IN_ROOT);
            long opened =
                    attempt(Syscall.OPENAT2, arena.allocateFrom(file).address(), how.address(), how.byteSize(), 0);
            return new Descriptor(Syscall.OPENAT2.check(opened, file), file);
        }
    }

    int number() {
        return number;
    }

    long call(Syscall syscall, long second, long third, long fourth) throws IOException {
        return syscall.check(attempt(syscall, second, third, fourth, 0), path);
    }

    /// Linux has no call that syncs a range of a file, but it has one that syncs a mapping. This one is never
    /// touched.
    void sync(long offset, long length) throws IOException {
        enter();
        try {
            long address = Syscall.MMAP.require(path, 0, length, PROT_READ, MAP_SHARED, number, offset);
            long synced = Syscall.MSYNC.call(address, length, MS_SYNC, 0);
            Syscall.MUNMAP.call(address, length, 0, 0);
            Syscall.MSYNC.check(synced, path);
        } finally {
            leave();
        }
    }

    /// Returns the result, or the negated `errno`.
    long attempt(Syscall syscall, long second, long third, long fourth, long sixth) throws IOException {
        enter();
        try {
            return syscall.call(number, second, third, fourth, 0, sixth);
        } finally {
            leave();
        }
    }

    @Override
    public void close() throws IOException {
        if (state.getAndUpdate(calls -> calls | CLOSED) == 0) {
            release();
        }
    }

    private void enter() throws IOException {
        if (state.getAndUpdate(calls -> calls < 0 ? calls : calls + 1) < 0) {
            throw new FileSystemException(path, null, "the file is closed");
        }
    }

    private void leave() throws IOException {
        if (state.decrementAndGet() == CLOSED) {
            release();
        }
    }

    private void release() throws IOException {
        Syscall.CLOSE.require(path, number, 0, 0, 0);
    }

    private static long openPath(String path, int flags) {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom(path).address();
            return Syscall.OPENAT.call(Syscall.AT_FDCWD, name, flags | Syscall.O_CLOEXEC, Syscall.OWNER_READ_WRITE);
        }
    }
}
