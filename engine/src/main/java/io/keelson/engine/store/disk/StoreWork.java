package io.keelson.engine.store.disk;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Loop;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A store's offloaded work. The first error stops the store for good: a failed sync is never retried, since the
/// kernel may have dropped the data and would report success.
public final class StoreWork {
    private final DiskScheduler scheduler;
    private final Loop loop;
    private Consumer<IOException> onFailure = _ -> {};
    private int pending;
    private boolean stopped;
    private boolean failed;
    private @Nullable Runnable whenQuiet;

    public StoreWork(DiskScheduler scheduler) {
        this.scheduler = scheduler;
        this.loop = scheduler.loop();
    }

    public interface Step {
        void run() throws IOException;
    }

    public Loop loop() {
        return loop;
    }

    public void onFailure(Consumer<IOException> listener) {
        onFailure = listener;
    }

    public boolean stopped() {
        return stopped;
    }

    public void run(Step step, Runnable done) {
        compute(
                () -> {
                    step.run();
                    return true;
                },
                _ -> done.run());
    }

    public <T> void compute(Loop.DiskWork<T> work, Consumer<T> done) {
        compute(work, done, () -> {});
    }

    /// Calls `done` unless the store has stopped, and then `cleanUp` whatever happened.
    public <T> void compute(Loop.DiskWork<T> work, Consumer<T> done, Runnable cleanUp) {
        if (stopped) {
            cleanUp.run();
            return;
        }
        pending++;
        scheduler.offload(
                work,
                result -> {
                    if (!stopped) {
                        done.accept(result);
                    }
                    finish(cleanUp);
                },
                failure -> {
                    fail(failure);
                    finish(cleanUp);
                });
    }

    /// Also by work that ended after the store had stopped.
    public boolean hasFailed() {
        return failed;
    }

    public void fail(IOException cause) {
        failed = true;
        if (!stopped) {
            stopped = true;
            onFailure.accept(cause);
        }
    }

    public void soon(Runnable task) {
        loop.soon(unlessStopped(task));
    }

    /// As [#compute], for a result that is at hand.
    public void soon(Runnable done, Runnable cleanUp) {
        loop.soon(() -> {
            if (!stopped) {
                done.run();
            }
            cleanUp.run();
        });
    }

    public Alarm alarm(Runnable task) {
        return new Alarm(loop, unlessStopped(task));
    }

    /// Starts no more work, and calls back once none is pending (P7).
    public void stop(Runnable quiet) {
        stopped = true;
        whenQuiet = quiet;
        pending++;
        loop.soon(() -> finish(() -> {}));
    }

    private Runnable unlessStopped(Runnable task) {
        return () -> {
            if (!stopped) {
                task.run();
            }
        };
    }

    private void finish(Runnable cleanUp) {
        cleanUp.run();
        if (--pending == 0 && whenQuiet != null) {
            whenQuiet.run();
        }
    }
}
