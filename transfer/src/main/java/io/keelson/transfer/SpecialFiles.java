package io.keelson.transfer;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/// Tells apart what Java calls "other" files.
public final class SpecialFiles {
    private static final int TYPE_BITS = 0xF000;
    private static final int BLOCK_DEVICE = 0x6000;

    private SpecialFiles() {}

    public static boolean isBlockDevice(Path path) throws IOException {
        return ((int) Files.getAttribute(path, "unix:mode") & TYPE_BITS) == BLOCK_DEVICE;
    }
}
