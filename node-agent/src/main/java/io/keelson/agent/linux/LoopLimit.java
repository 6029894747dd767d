package io.keelson.agent.linux;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;

/// How much of its file a loop device shows. While this is open, the device's number cannot pass to another file.
public final class LoopLimit implements Closeable {
    private static final int LOOP_SET_STATUS64 = 0x4C04;
    private static final int LOOP_GET_STATUS64 = 0x4C05;
    private static final int STATUS_WORDS = 29;
    private static final int SIZE_LIMIT_WORD = 4;

    private final Descriptor device;

    public LoopLimit(Path device) throws IOException {
        this.device = Descriptor.openReadOnly(device.toString());
    }

    /// Waits for the requests that are under way.
    public void set(long sizeBytes) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(ValueLayout.JAVA_LONG, STATUS_WORDS);
            device.call(Syscall.IOCTL, LOOP_GET_STATUS64, status.address(), 0);
            status.setAtIndex(ValueLayout.JAVA_LONG, SIZE_LIMIT_WORD, sizeBytes);
            device.call(Syscall.IOCTL, LOOP_SET_STATUS64, status.address(), 0);
        }
    }

    @Override
    public void close() throws IOException {
        device.close();
    }
}
