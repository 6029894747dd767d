package io.keelson.engine.store.disk;

import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import java.io.IOException;

/// Space held in a file, so that promises, trims, checkpoints and what was already on its way still fit when the
/// filesystem has no byte left. It is given up a little at a time, since whoever filled the disk may take that too.
public final class ReserveFile {
    private static final String FILE = "reserve";
    private static final long STEP_BYTES = 256 << 10;

    private final Disk disk;
    private volatile long bytes;
    private volatile boolean drawn;

    public ReserveFile(Disk disk) {
        this.disk = disk;
    }

    public long bytes() {
        return bytes;
    }

    /// Whether a write has found no space since the last [#refill].
    boolean wasDrawn() {
        return drawn;
    }

    /// Takes over what an earlier run left.
    public synchronized void open() throws IOException {
        if (disk.list("").contains(FILE)) {
            try (DiskFile file = disk.open(FILE)) {
                bytes = file.size();
            }
        }
    }

    /// Frees space for a write of `wanted` bytes that met `refusal`, or throws that if none is left.
    synchronized void draw(long wanted, Disk.FullException refusal) throws IOException {
        drawn = true;
        if (bytes == 0) {
            throw refusal;
        }
        bytes = Math.max(0, bytes - Math.max(wanted, Math.min(STEP_BYTES, bytes / 16)));
        try (DiskFile file = disk.open(FILE)) {
            file.truncate(bytes);
            file.sync(); // ext4 hands freed blocks out only after its journal has them.
        }
    }

    /// Grows back to `target` if the filesystem can spare that twice over.
    synchronized void refill(long target) throws IOException {
        drawn = false;
        if (bytes >= target || disk.freeBytes() < 2 * target - bytes) {
            return;
        }
        try (DiskFile file = disk.create(FILE)) {
            try {
                file.allocate(target);
                bytes = target;
            } catch (Disk.FullException _) {
                file.truncate(bytes);
            }
        }
    }
}
