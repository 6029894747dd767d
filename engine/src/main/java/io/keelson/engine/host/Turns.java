package io.keelson.engine.host;

import java.util.ArrayDeque;
import java.util.Deque;

/// Runs asynchronous tasks one at a time, in order. Each task calls [#next] when it is over.
public final class Turns {
    private final Deque<Runnable> tasks = new ArrayDeque<>();

    public void add(Runnable task) {
        tasks.addLast(task);
        if (tasks.size() == 1) {
            task.run();
        }
    }

    public void next() {
        tasks.removeFirst();
        if (!tasks.isEmpty()) {
            tasks.getFirst().run();
        }
    }

    public boolean isEmpty() {
        return tasks.isEmpty();
    }
}
