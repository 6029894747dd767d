package io.keelson.engine.host;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// A task with at most one run scheduled.
public final class Alarm {
    private final Loop loop;
    private final Runnable task;
    private Loop.@Nullable Timer timer;

    public Alarm(Loop loop, Runnable task) {
        this.loop = loop;
        this.task = task;
    }

    /// Schedules the task, unless it is scheduled already.
    public void set(Duration delay) {
        if (timer == null) {
            timer = loop.after(delay, () -> {
                timer = null;
                task.run();
            });
        }
    }

    public boolean isSet() {
        return timer != null;
    }

    public void cancel() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }
}
