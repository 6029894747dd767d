package io.keelson.agent.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.keelson.engine.host.Disk;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Locale;

/// The system calls that the JDK lacks, with their numbers on x86-64 and on AArch64.
enum Syscall {
    OPENAT(257, 56),
    OPENAT2(437, 437),
    CLOSE(3, 57),
    READ(0, 63),
    WRITE(1, 64),
    PREAD(17, 67),
    PREADV2(327, 286),
    PWRITE(18, 68),
    FDATASYNC(75, 83),
    SYNC_FILE_RANGE(277, 84),
    FALLOCATE(285, 47),
    FADVISE(221, 223),
    FTRUNCATE(77, 46),
    LSEEK(8, 62),
    FSTATAT(262, 79),
    FCNTL(72, 25),
    FLOCK(73, 32),
    MADVISE(28, 233),
    MMAP(9, 222),
    MSYNC(26, 227),
    MUNMAP(11, 215),
    FCHMOD(91, 52),
    STATFS(137, 43),
    SYNCFS(306, 267),
    MOUNT(165, 40),
    UMOUNT(166, 39),
    OPEN_TREE(428, 428),
    MOVE_MOUNT(429, 429),
    MOUNT_SETATTR(442, 442),
    IOCTL(16, 29),
    GETXATTR(191, 8),
    REMOVEXATTR(197, 14),
    PRCTL(157, 167),
    EXECVE(59, 221),
    EVENTFD(290, 19),
    PPOLL(271, 73),
    SOCKET(41, 198),
    SETSOCKOPT(54, 208),
    CONNECT(42, 203),
    SENDTO(44, 206),
    RECVFROM(45, 207);

    static final int EPERM = 1;
    static final int ENOENT = 2;
    static final int EINTR = 4;
    static final int EIO = 5;
    static final int EAGAIN = 11;
    static final int EINVAL = 22;
    static final int EROFS = 30;
    private static final int ENOSPC = 28;
    private static final int EDQUOT = 122;

    static final int AT_FDCWD = -100;
    static final int O_CLOEXEC = 0x80000;
    static final int OWNER_READ_WRITE = 0b110_000_000;

    private static final MethodHandle SYSCALL = link(
            "syscall",
            FunctionDescriptor.of(
                    JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
            Linker.Option.captureCallState("errno"),
            Linker.Option.firstVariadicArg(1));
    private static final MethodHandle STRERROR = link("strerror", FunctionDescriptor.of(ADDRESS, JAVA_INT));
    private static final long ERRNO_OFFSET =
            Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final ThreadLocal<MemorySegment> CALL_STATE =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

    private final int number;

    Syscall(int x86, int arm) {
        number = byArchitecture(x86, arm);
    }

    static int byArchitecture(int x86, int arm) {
        String architecture = System.getProperty("os.arch", "");
        return switch (architecture) {
            case "amd64" -> x86;
            case "aarch64" -> arm;
            default ->
                throw new UnsupportedOperationException("Keelson runs on x86-64 and AArch64, not on " + architecture);
        };
    }

    long call(long first, long second, long third, long fourth) {
        return call(first, second, third, fourth, 0, 0);
    }

    /// Returns the result, or the negated `errno`. An interrupted call is repeated.
    long call(long first, long second, long third, long fourth, long fifth, long sixth) {
        MemorySegment state = CALL_STATE.get();
        while (true) {
            long result;
            try {
                result = (long) SYSCALL.invokeExact(state, (long) number, first, second, third, fourth, fifth, sixth);
            } catch (Throwable e) {
                throw new IllegalStateException("cannot call " + this, e);
            }
            if (result != -1) {
                return result;
            }
            int errno = state.get(JAVA_INT, ERRNO_OFFSET);
            // An interrupted close has freed the descriptor, whose number may be in use again.
            if (errno != EINTR || this == CLOSE) {
                return -errno;
            }
        }
    }

    /// Returns the result of a call about `path`, or throws its error.
    long require(String path, long first, long second, long third, long fourth) throws IOException {
        return check(call(first, second, third, fourth), path);
    }

    long require(String path, long first, long second, long third, long fourth, long fifth, long sixth)
            throws IOException {
        return check(call(first, second, third, fourth, fifth, sixth), path);
    }

    /// Passes on a result of this call, or throws its error.
    long check(long result, String path) throws IOException {
        if (result >= 0) {
            return result;
        }
        String reason = name().toLowerCase(Locale.ROOT) + " failed: " + errorText(result);
        if (result == -ENOSPC || result == -EDQUOT) {
            throw new Disk.FullException(path + ": " + reason);
        }
        throw result == -ENOENT
                ? new NoSuchFileException(path, null, reason)
                : new FileSystemException(path, null, reason);
    }

    /// Whether the JDK, which gives no `errno`, reports a lack of space.
    static boolean meansFull(FileSystemException failure) {
        return errorText(-ENOSPC).equals(failure.getReason())
                || errorText(-EDQUOT).equals(failure.getReason());
    }

    static String errorText(long result) {
        try {
            MemorySegment text = (MemorySegment) STRERROR.invokeExact((int) -result);
            return text.reinterpret(Integer.MAX_VALUE).getString(0);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call strerror", e);
        }
    }

    private static MethodHandle link(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), descriptor, options);
    }
}
