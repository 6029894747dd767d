package io.keelson.engine.simulation.fake;

import io.keelson.engine.host.Loop;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/// The loop of one process lifetime. It can be frozen, as by SIGSTOP, or killed.
///
/// Offloaded work starts after one delay and is answered after another. While it is inside a disk call, the rest of
/// the world may run, as it would beside a real thread.
public final class FakeLoop implements Loop {
    private static final long DISK_CALL_NANOS = 2_000_000;

    private final Scheduler scheduler;
    private final CountingAllocator allocator = new CountingAllocator();
    private final Queue<Runnable> heldWhileFrozen = new ArrayDeque<>();
    private Latency diskLatency;
    private int interleaveOneIn;
    private boolean alive = true;
    private boolean frozen;
    private boolean shortOfMemory;
    private boolean working;
    private boolean interleaving;
    private int pendingWork;
    private long diskHangsUntilNanos;

    public FakeLoop(Scheduler scheduler, Latency diskLatency) {
        this.scheduler = scheduler;
        this.diskLatency = diskLatency;
    }

    public void diskLatency(Latency latency) {
        diskLatency = latency;
    }

    /// Lets other events run inside one in so many disk calls; 0 for never.
    public void interleaveOneIn(int calls) {
        interleaveOneIn = calls;
    }

    public boolean alive() {
        return alive;
    }

    public boolean frozen() {
        return frozen;
    }

    /// The pieces of offloaded work that have not been answered.
    public int pendingWork() {
        return pendingWork;
    }

    public void kill() {
        alive = false;
        heldWhileFrozen.clear();
    }

    public void freeze() {
        frozen = true;
    }

    public void thaw() {
        frozen = false;
        scheduler.after(0, this::runHeld);
    }

    /// Runs `task` in this process after a delay, unless it has died by then.
    public void post(long delayNanos, Runnable task) {
        scheduler.after(delayNanos, () -> {
            if (alive && (frozen || !heldWhileFrozen.isEmpty())) {
                heldWhileFrozen.add(task);
            } else if (alive) {
                task.run();
            }
        });
    }

    /// Disk work that starts within `time` does nothing until that is over.
    public void hangDisk(Duration time) {
        diskHangsUntilNanos = nowNanos() + time.toNanos();
    }

    private void runHeld() {
        while (!frozen && !heldWhileFrozen.isEmpty()) {
            heldWhileFrozen.remove().run();
        }
    }

    @Override
    public long nowMillis() {
        return nowNanos() / 1_000_000;
    }

    @Override
    public long nowNanos() {
        return scheduler.nowNanos();
    }

    @Override
    public void soon(Runnable task) {
        requireOnLoop();
        post(0, task);
    }

    @Override
    public Timer after(Duration delay, Runnable task) {
        requireOnLoop();
        var timer = new CancellableTask(task);
        post(delay.toNanos(), timer);
        return timer;
    }

    @Override
    public <T> void offload(DiskWork<T> work, Consumer<T> done, Consumer<IOException> failed) {
        requireOnLoop();
        pendingWork++;
        post(Math.max(0, diskHangsUntilNanos - nowNanos()) + diskLatency.next(scheduler), () -> {
            Runnable answer = perform(work, done, failed);
            post(diskLatency.next(scheduler), () -> {
                pendingWork--;
                answer.run();
            });
        });
    }

    private <T> Runnable perform(DiskWork<T> work, Consumer<T> done, Consumer<IOException> failed) {
        working = true;
        try {
            T result = work.run();
            return () -> done.accept(result);
        } catch (IOException e) {
            return () -> failed.accept(e);
        } catch (ProcessDied _) {
            return () -> {};
        } finally {
            working = false;
        }
    }

    /// Called by the disk at the start of each call that may block.
    void block() {
        block(true);
    }

    void block(boolean othersMayRun) {
        requireAlive();
        if (!working) {
            throw new AssertionError("a call that may block was made on the loop");
        }
        if (othersMayRun && !interleaving && scheduler.oneIn(interleaveOneIn)) {
            letOthersRun();
            requireAlive();
        }
    }

    private void letOthersRun() {
        interleaving = true;
        working = false;
        long deadlineNanos = nowNanos() + DISK_CALL_NANOS;
        int events = scheduler.random().nextInt(1, 40);
        while (events > 0 && scheduler.step(deadlineNanos)) {
            events--;
        }
        working = true;
        interleaving = false;
    }

    void requireAlive() {
        if (!alive) {
            throw new ProcessDied();
        }
    }

    private void requireOnLoop() {
        if (working) {
            throw new AssertionError("the loop was called from offloaded work");
        }
    }

    @Override
    public CountingAllocator allocator() {
        return allocator;
    }

    public void setShortOfMemory(boolean isShort) {
        shortOfMemory = isShort;
    }

    @Override
    public boolean isShortOfMemory() {
        return shortOfMemory;
    }

    @Override
    public RandomGenerator random() {
        return scheduler.random();
    }

    private static final class CancellableTask implements Timer, Runnable {
        private final Runnable task;
        private boolean cancelled;

        CancellableTask(Runnable task) {
            this.task = task;
        }

        @Override
        public void cancel() {
            cancelled = true;
        }

        @Override
        public void run() {
            if (!cancelled) {
                task.run();
            }
        }
    }
}
