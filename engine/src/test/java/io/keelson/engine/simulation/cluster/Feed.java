package io.keelson.engine.simulation.cluster;

import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;

/// An ordered, delayed stream of updates to or from the API server. It holds them while its way is closed.
final class Feed {
    private final Scheduler scheduler;
    private final Latency latency;
    private final BooleanSupplier open;
    private final Queue<Runnable> updates = new ArrayDeque<>();
    private boolean moving;

    Feed(Scheduler scheduler, Latency latency, BooleanSupplier open) {
        this.scheduler = scheduler;
        this.latency = latency;
        this.open = open;
    }

    void add(Runnable update) {
        updates.add(update);
        resume();
    }

    void resume() {
        if (!moving && !updates.isEmpty()) {
            moving = true;
            int count = updates.size();
            scheduler.after(latency.next(scheduler), () -> deliver(count));
        }
    }

    private void deliver(int count) {
        for (int left = count; left > 0 && open.getAsBoolean(); left--) {
            updates.remove().run();
        }
        moving = false;
        if (open.getAsBoolean()) {
            resume();
        }
    }
}
