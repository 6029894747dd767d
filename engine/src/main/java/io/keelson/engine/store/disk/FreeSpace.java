package io.keelson.engine.store.disk;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Disk;
import java.time.Duration;

/// Whether a disk has room for more data. It counts what the stores take in, and asks the filesystem the more often
/// the closer that comes to the reserve. It refuses nothing itself: primaries hold writes back.
public final class FreeSpace {
    private static final Duration POLL = Duration.ofMillis(500);
    private static final int POLLS_UNTIL_PRESSED = 10;
    private static final long MAX_UNMEASURED_BYTES = 64L << 20;
    private static final long MAX_OVERDRAFT_BYTES = 128L << 20;

    private final DiskScheduler scheduler;
    private final Disk disk;
    private final ReserveFile reserveFile;
    private final Runnable onChange;
    private final Alarm poll;
    private volatile DiskLimits limits = DiskLimits.NONE;
    private volatile boolean full;

    /// As last measured, less what was charged since.
    private long freeBytes = Long.MAX_VALUE;

    private long reviewBelowBytes;
    private long freeWhenFilled;
    private int fullPolls;
    private boolean measuring;
    private boolean stopped;

    /// @param onChange hears that the disk has become full, pressed, or neither
    public FreeSpace(DiskScheduler scheduler, Disk disk, ReserveFile reserveFile, Runnable onChange) {
        this.scheduler = scheduler;
        this.disk = disk;
        this.reserveFile = reserveFile;
        this.onChange = onChange;
        this.poll = new Alarm(scheduler.loop(), this::polled);
    }

    public boolean isFull() {
        return full;
    }

    /// Whether a replica may still take in records that the others have, so that it can follow their trims.
    public boolean mayOverdraw() {
        return !full
                || (freeWhenFilled - freeBytes < MAX_OVERDRAFT_BYTES
                        && freeBytes + reserveFile.bytes() > limits.reserveFileBytes() / 2);
    }

    /// What can be stored with room to spare. It is negative on a full disk.
    public long spareBytes() {
        return freeBytes - keptBytes();
    }

    /// Takes new limits, and looks at the filesystem, which other programs fill too.
    public void measure(DiskLimits latest) {
        limits = latest;
        measure();
    }

    public void stop() {
        stopped = true;
        poll.cancel();
    }

    /// The disk has been full for so long that its stores should keep next to nothing for absent replicas.
    public boolean isPressed() {
        return fullPolls >= POLLS_UNTIL_PRESSED;
    }

    /// What must stay free for the disk to count as having room. Any thread may ask.
    public long keptBytes() {
        DiskLimits current = limits;
        return current.reserveBytes() + current.marginBytes();
    }

    public void charge(long bytes) {
        freeBytes -= bytes;
        if (freeBytes < reviewBelowBytes || reserveFile.wasDrawn()) {
            judge(full || freeBytes < limits.reserveBytes() || reserveFile.wasDrawn());
            measure();
        }
    }

    public void measure() {
        if (measuring || stopped) {
            return;
        }
        measuring = true;
        long before = freeBytes;
        scheduler.offload(
                () -> {
                    reserveFile.refill(limits.reserveFileBytes());
                    return disk.freeBytes();
                },
                measured -> measured(measured - (before - freeBytes)),
                _ -> measured(freeBytes));
    }

    private void measured(long bytes) {
        measuring = false;
        freeBytes = bytes;
        reviewBelowBytes = bytes - Math.clamp((bytes - limits.reserveBytes()) / 8, 0, MAX_UNMEASURED_BYTES);
        judge(bytes < (full ? keptBytes() : limits.reserveBytes()));
        if (full && !stopped) {
            poll.set(POLL);
        }
    }

    private void judge(boolean nowFull) {
        if (nowFull != full) {
            full = nowFull;
            fullPolls = 0;
            freeWhenFilled = freeBytes;
            scheduler.loop().soon(onChange);
        }
    }

    private void polled() {
        if (full && !isPressed() && ++fullPolls == POLLS_UNTIL_PRESSED) {
            onChange.run();
        }
        measure();
    }
}
