package io.keelson.engine.store;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Loop;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A store's offloaded work. The first error stops the store for good: a failed sync is never retried, since the
/// kernel may have dropped the data and would report success.
final class StoreWork {
    private final Loop loop;
    private Consumer<IOException> onFailure = _ -> {};
    private int pending;
    private boolean stopped;
    private boolean failed;
    private @Nullable Runnable whenQuiet;

    StoreWork(Loop loop) {
        this.loop = loop;
    }

    interface Step {
        void run() throws IOException;
    }

    Loop loop() {
        return loop;
    }

    void onFailure(Consumer<IOException> listener) {
        onFailure = listener;
    }

    boolean stopped() {
        return stopped;
    }

    void run(Step step, Runnable done) {
        compute(
                () -> {
                    step.run();
                    return true;
                },
                _ -> done.run(),
                () -> {});
    }

    /// Calls `done` unless the store has stopped, and then `cleanUp` whatever happened.
    <T> void compute(Loop.DiskWork<T> work, Consumer<T> done, Runnable cleanUp) {
        if (stopped) {
            cleanUp.run();
            return;
        }
        pending++;
        loop.offload(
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
    boolean hasFailed() {
        return failed;
    }

    void fail(IOException cause) {
        failed = true;
        if (!stopped) {
            stopped = true;
            onFailure.accept(cause);
        }
    }

    void soon(Runnable task) {
        loop.soon(unlessStopped(task));
    }

    Alarm alarm(Runnable task) {
        return new Alarm(loop, unlessStopped(task));
    }

    /// Starts no more work, and calls back once none is pending (P7).
    void stop(Runnable quiet) {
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
