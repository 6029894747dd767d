package io.keelson.agent.linux;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;

/// An open loop device. While it is open, its number cannot pass to another file.
public final class LoopDevice implements Closeable {
    private static final int LOOP_SET_STATUS64 = 0x4C04;
    private static final int LOOP_GET_STATUS64 = 0x4C05;
    private static final int LOOP_SET_CAPACITY = 0x4C07;
    private static final int STATUS_WORDS = 29;
    private static final int SIZE_LIMIT_WORD = 4;

    private final Descriptor device;
    private final MemorySegment status = Arena.ofAuto().allocate(ValueLayout.JAVA_LONG, STATUS_WORDS);

    public LoopDevice(Path device) throws IOException {
        this.device = Descriptor.openReadOnly(device.toString());
    }

    /// Takes the size that its file has now. It waits for no request.
    public void followFile() throws IOException {
        device.call(Syscall.IOCTL, LOOP_SET_CAPACITY, 0, 0);
    }

    /// Whether it shows only a part of its file.
    public boolean hasLimit() throws IOException {
        device.call(Syscall.IOCTL, LOOP_GET_STATUS64, status.address(), 0);
        return status.getAtIndex(ValueLayout.JAVA_LONG, SIZE_LIMIT_WORD) != 0;
    }

    /// Waits for the requests that are under way. Before Linux 5.19, it fails if the device is mounted.
    public void setLimit(long sizeBytes) throws IOException {
        device.call(Syscall.IOCTL, LOOP_GET_STATUS64, status.address(), 0);
        status.setAtIndex(ValueLayout.JAVA_LONG, SIZE_LIMIT_WORD, sizeBytes);
        device.call(Syscall.IOCTL, LOOP_SET_STATUS64, status.address(), 0);
    }

    @Override
    public void close() throws IOException {
        device.close();
    }
}
