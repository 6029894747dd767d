package io.keelson.agent.linux;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;

/// Mounts that need no filesystem's options. Each call may block on the device below it.
public final class MountCalls {
    private static final int MS_BIND = 0x1000;
    private static final int MNT_DETACH = 2;
    private static final int UMOUNT_NOFOLLOW = 8;
    private static final int OPEN_TREE_CLONE = 1;
    private static final int AT_EMPTY_PATH = 0x1000;
    private static final int MOUNT_ATTR_RDONLY = 1;
    private static final int MOVE_MOUNT_F_EMPTY_PATH = 4;
    private static final int STATFS_WORDS = 15;

    private MountCalls() {}

    public record Usage(long totalBytes, long freeBytes, long availableBytes, long totalInodes, long freeInodes) {}

    public static void bind(Path source, Path target) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            Syscall.MOUNT.require(target.toString(), text(arena, source), text(arena, target), 0, MS_BIND);
        }
    }

    /// The mount is read-only before it appears. A remount would not reach the copies in other namespaces.
    public static void bindReadOnly(Path source, Path target) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            long tree = Syscall.OPEN_TREE.require(
                    source.toString(), Syscall.AT_FDCWD, text(arena, source), OPEN_TREE_CLONE | Syscall.O_CLOEXEC, 0);
            try {
                long empty = arena.allocateFrom("").address();
                MemorySegment change = arena.allocateFrom(ValueLayout.JAVA_LONG, MOUNT_ATTR_RDONLY, 0, 0, 0);
                Syscall.MOUNT_SETATTR.require(
                        source.toString(), tree, empty, AT_EMPTY_PATH, change.address(), change.byteSize(), 0);
                long to = text(arena, target);
                Syscall.MOVE_MOUNT.require(
                        target.toString(), tree, empty, Syscall.AT_FDCWD, to, MOVE_MOUNT_F_EMPTY_PATH, 0);
            } finally {
                Syscall.CLOSE.call(tree, 0, 0, 0);
            }
        }
    }

    public static void unmount(Path target) throws IOException {
        unmount(target, UMOUNT_NOFOLLOW);
    }

    /// Takes the mount out of sight. It lives on until its last open file is closed.
    public static void detach(Path target) throws IOException {
        unmount(target, UMOUNT_NOFOLLOW | MNT_DETACH);
    }

    private static void unmount(Path target, int flags) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            Syscall.UMOUNT.require(target.toString(), text(arena, target), flags, 0, 0);
        }
    }

    /// Writes out all that the filesystem at this path has in memory.
    public static void sync(Path mountPoint) throws IOException {
        try (Descriptor directory = Descriptor.openReadOnly(mountPoint.toString())) {
            directory.call(Syscall.SYNCFS, 0, 0, 0);
        }
    }

    /// Whether the filesystem has shut down. It is asked for an extended attribute that it does not have.
    public static boolean refusesReads(Path mountPoint) {
        return onAbsentAttribute(Syscall.GETXATTR, mountPoint) == -Syscall.EIO;
    }

    /// Whether the filesystem starts no more transactions. It is asked to remove an attribute that it does not have.
    public static boolean refusesChanges(Path mountPoint) {
        long result = onAbsentAttribute(Syscall.REMOVEXATTR, mountPoint);
        return result == -Syscall.EROFS || result == -Syscall.EIO;
    }

    private static long onAbsentAttribute(Syscall call, Path path) {
        try (Arena arena = Arena.ofConfined()) {
            return call.call(
                    text(arena, path), arena.allocateFrom("trusted.keelson").address(), 0, 0);
        }
    }

    public static Usage usage(Path mountPoint) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(ValueLayout.JAVA_LONG, STATFS_WORDS);
            Syscall.STATFS.require(mountPoint.toString(), text(arena, mountPoint), answer.address(), 0, 0);
            // The type, the block size, blocks in all, free and available, inodes in all and free.
            long[] words = answer.toArray(ValueLayout.JAVA_LONG);
            return new Usage(words[2] * words[1], words[3] * words[1], words[4] * words[1], words[5], words[6]);
        }
    }

    private static long text(Arena arena, Path path) {
        return arena.allocateFrom(path.toString()).address();
    }
}
