package io.keelson.agent.linux;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/// Finds the parts of a file that are no holes.
public final class SparseFile {
    private static final int SEEK_DATA = 3;
    private static final int SEEK_HOLE = 4;
    private static final int ENXIO = 6;

    private SparseFile() {}

    public record Range(long start, long end) {}

    public static List<Range> dataRanges(Path file) throws IOException {
        var ranges = new ArrayList<Range>();
        try (Descriptor descriptor = Descriptor.openReadOnly(file.toString())) {
            long end = 0;
            while (true) {
                long start = descriptor.attempt(Syscall.LSEEK, end, SEEK_DATA, 0, 0);
                if (start == -ENXIO) {
                    return ranges;
                }
                end = descriptor.call(Syscall.LSEEK, Syscall.LSEEK.check(start, file.toString()), SEEK_HOLE, 0);
                ranges.add(new Range(start, end));
            }
        }
    }
}
