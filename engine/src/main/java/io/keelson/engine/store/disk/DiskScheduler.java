package io.keelson.engine.store.disk;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Disk;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Loop.DiskWork;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/// Runs the offloaded work of one disk. It bounds the threads that the disk can hold, and notices when it hangs.
///
/// Work may be slow because it is large, so slow work accuses nobody: it starts a probe, one small durable write. The
/// disk hangs if that does not return either. Time is counted in ticks, so a pause of the whole process is no hang.
public final class DiskScheduler {
    public static final int MAX_THREADS = 64;

    private static final String PROBE = "probe";
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final int SLOW_TICKS = 2;
    private static final int HUNG_TICKS = 8;

    private final Loop loop;
    private final Disk disk;
    private final Runnable onChange;
    private final Alarm ticker;
    private final Deque<Runnable> queue = new ArrayDeque<>();
    private int running;
    private long tick;

    /// The running work that started before this tick.
    private int leftOver;

    private int slowTicks;

    /// -1 while no probe runs.
    private int probeTicks = -1;

    /// @param onChange hears that the disk has begun or ceased to hang
    public DiskScheduler(Loop loop, Disk disk, Runnable onChange) {
        this.loop = loop;
        this.disk = disk;
        this.onChange = onChange;
        this.ticker = new Alarm(loop, this::tick);
    }

    public Loop loop() {
        return loop;
    }

    public boolean isHung() {
        return probeTicks >= HUNG_TICKS;
    }

    public boolean isIdle() {
        return running == 0 && probeTicks < 0;
    }

    boolean isSuspect() {
        return probeTicks > 0;
    }

    /// As [Loop#offload].
    public <T> void offload(DiskWork<T> work, Consumer<T> done, Consumer<IOException> failed) {
        if (running < MAX_THREADS) {
            start(work, done, failed);
        } else {
            queue.addLast(() -> start(work, done, failed));
        }
    }

    private <T> void start(DiskWork<T> work, Consumer<T> done, Consumer<IOException> failed) {
        long started = tick;
        running++;
        ticker.set(TICK);
        loop.offload(
                work,
                result -> {
                    finished(started);
                    done.accept(result);
                },
                failure -> {
                    finished(started);
                    failed.accept(failure);
                });
    }

    private void finished(long started) {
        running--;
        if (started < tick) {
            leftOver--;
        }
        if (!queue.isEmpty()) {
            queue.removeFirst().run();
        }
    }

    private void tick() {
        slowTicks = running == 0 ? 0 : leftOver > 0 ? slowTicks + 1 : 1;
        leftOver = running;
        tick++;
        if (probeTicks >= 0) {
            if (++probeTicks == HUNG_TICKS) {
                onChange.run();
            }
        } else if (slowTicks >= SLOW_TICKS) {
            probeTicks = 0;
            loop.offload(this::probe, _ -> answered(), _ -> answered());
        }
        if (!isIdle()) {
            ticker.set(TICK);
        }
    }

    private boolean probe() throws IOException {
        try (DiskFile file = disk.create(PROBE)) {
            file.writeDurably(0, ByteBuffer.allocate(DiskFile.PAGE_BYTES));
        }
        return true;
    }

    /// An error is an answer too: the stores meet their own.
    private void answered() {
        boolean wasHung = isHung();
        probeTicks = -1;
        if (wasHung) {
            onChange.run();
        }
    }
}
