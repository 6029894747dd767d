package io.keelson.agent.linux;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.slf4j.LoggerFactory;

/// Memory reclaim may write to a device that this process serves, and must not do so on behalf of this process.
public final class IoFlusher {
    private static final int PR_SET_IO_FLUSHER = 57;
    private static final int PR_GET_IO_FLUSHER = 58;

    private IoFlusher() {}

    /// Call it first in `main`, since it starts the program again. The flag belongs to a thread, and the collector's
    /// and the compiler's can only inherit it through `execve`.
    public static void declare() throws IOException {
        if (Syscall.PRCTL.call(PR_GET_IO_FLUSHER, 0, 0, 0) == 1) {
            return;
        }
        long result = Syscall.PRCTL.call(PR_SET_IO_FLUSHER, 1, 0, 0);
        if (result == 0) {
            startAgain();
        }
        LoggerFactory.getLogger(IoFlusher.class)
                .warn(
                        "Cannot set PR_SET_IO_FLUSHER, which takes CAP_SYS_RESOURCE: {}. Volumes may stall when this node runs out of memory.",
                        Syscall.errorText(result));
    }

    /// Does not return.
    private static void startAgain() throws IOException {
        // By its real path, which gives the process its name.
        String program = Files.readSymbolicLink(Path.of("/proc/self/exe")).toString();
        try (Arena arena = Arena.ofConfined()) {
            long arguments = strings(arena, "/proc/self/cmdline");
            long environment = strings(arena, "/proc/self/environ");
            Syscall.EXECVE.require(program, arena.allocateFrom(program).address(), arguments, environment, 0);
        }
    }

    /// The address of a null-terminated array of the file's strings, each of which ends in a zero byte.
    private static long strings(Arena arena, String file) throws IOException {
        byte[] bytes = Files.readAllBytes(Path.of(file));
        MemorySegment text = arena.allocateFrom(ValueLayout.JAVA_BYTE, bytes);
        LongStream starts = IntStream.range(0, bytes.length)
                .filter(index -> index == 0 || bytes[index - 1] == 0)
                .mapToLong(index -> text.address() + index);
        long[] pointers = LongStream.concat(starts, LongStream.of(0)).toArray();
        return arena.allocateFrom(ValueLayout.JAVA_LONG, pointers).address();
    }
}
