package io.keelson.agent.linux;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;

/// A read that must reach the device.
public final class UncachedRead {
    private static final int F_SETFL = 4;

    private UncachedRead() {}

    public static void ofFirstBlock(Path device, int blockBytes) throws IOException {
        try (Descriptor opened = Descriptor.openReadOnly(device.toString());
                Arena arena = Arena.ofConfined()) {
            opened.call(Syscall.FCNTL, F_SETFL, Descriptor.O_DIRECT, 0);
            opened.call(Syscall.PREAD, arena.allocate(blockBytes, blockBytes).address(), blockBytes, 0);
        }
    }
}
