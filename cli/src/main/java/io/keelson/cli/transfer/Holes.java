package io.keelson.cli.transfer;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

/// Asks the filesystem where a file's holes end, which Java cannot. If it does not know, there are none.
final class Holes {
    private static final int SEEK_DATA = System.getProperty("os.name", "").startsWith("Mac") ? 4 : 3;
    private static final int ENXIO = 6;
    private static final long ERRNO_OFFSET =
            Linker.Option.captureStateLayout().byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final MethodHandle OPEN = link("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
    private static final MethodHandle CLOSE = link("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
    private static final MethodHandle LSEEK = link(
            "lseek",
            FunctionDescriptor.of(JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_INT),
            Linker.Option.captureCallState("errno"));

    private Holes() {}

    /// The first offset from `offset` on that may hold data, or `length`.
    static long nextData(Path file, long offset, long length) {
        try (Arena arena = Arena.ofConfined()) {
            int descriptor = (int) OPEN.invokeExact(arena.allocateFrom(file.toString()), 0);
            if (descriptor < 0) {
                return offset;
            }
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            long found = (long) LSEEK.invokeExact(state, descriptor, offset, SEEK_DATA);
            int _ = (int) CLOSE.invokeExact(descriptor);
            if (found >= 0) {
                return Math.clamp(found, offset, length);
            }
            return state.get(JAVA_INT, ERRNO_OFFSET) == ENXIO ? length : offset;
        } catch (Throwable failure) {
            throw new IllegalStateException("cannot call lseek", failure);
        }
    }

    private static MethodHandle link(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), descriptor, options);
    }
}
