package io.keelson.engine.host;

/// A task that runs once after the input that is waiting, however often it was asked for. This is how work is batched.
public final class Deferred {
    private final Loop loop;
    private final Runnable task;
    private boolean scheduled;
    private boolean stopped;

    public Deferred(Loop loop, Runnable task) {
        this.loop = loop;
        this.task = task;
    }

    public void schedule() {
        if (!scheduled) {
            scheduled = true;
            loop.soon(this::run);
        }
    }

    public boolean isScheduled() {
        return scheduled;
    }

    /// The task never runs again.
    public void stop() {
        stopped = true;
    }

    private void run() {
        scheduled = false;
        if (!stopped) {
            task.run();
        }
    }
}
