package io.keelson.agent.linux;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;

/// The file that another process finds at a path, through its own mounts and links. The file itself is not opened.
public final class ForeignPath implements Closeable {
    private static final long O_PATH = 0x200000;
    private static final long RESOLVE_IN_ROOT = 0x10;

    private final long descriptor;

    public ForeignPath(long process, Path path) throws IOException {
        try (Descriptor root = Descriptor.openReadOnly("/proc/" + process + "/root");
                Arena arena = Arena.ofConfined()) {
            // `struct open_how`: flags, mode and how to resolve.
            MemorySegment how =
                    arena.allocateFrom(ValueLayout.JAVA_LONG, O_PATH | Syscall.O_CLOEXEC, 0, RESOLVE_IN_ROOT);
            long name = arena.allocateFrom(path.toString()).address();
            descriptor = Syscall.OPENAT2.require(path.toString(), root.number(), name, how.address(), how.byteSize());
        }
    }

    /// Whether this process finds the same file at `own`.
    public boolean isAt(Path own) throws IOException {
        return Files.exists(own) && Files.isSameFile(link(), own);
    }

    /// Its path for that process, with no symbolic link in it.
    public Path realName() throws IOException {
        return Files.readSymbolicLink(link());
    }

    private Path link() {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    @Override
    public void close() throws IOException {
        Syscall.CLOSE.require(link().toString(), descriptor, 0, 0, 0);
    }
}
