package io.keelson.operator;

import io.keelson.operator.controller.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/// A clock that moves only when a test moves it.
public final class ManualClock implements Clock {
    private final List<Timer> timers = new ArrayList<>();
    private long nanos;
    private Instant date = Samples.NOW;

    private record Timer(long dueNanos, FutureTask<Void> task) {}

    @Override
    public synchronized Instant now() {
        return date;
    }

    @Override
    public synchronized long nanos() {
        return nanos;
    }

    @Override
    public synchronized Future<?> schedule(Duration delay, Runnable task) {
        var timer = new Timer(nanos + delay.toNanos(), new FutureTask<>(task, null));
        timers.add(timer);
        return timer.task();
    }

    public synchronized void setDate(Instant next) {
        date = next;
    }

    public synchronized long timers() {
        return timers.stream().filter(timer -> !timer.task().isDone()).count();
    }

    public void advance(Duration time) {
        takeDue(time).forEach(timer -> timer.task().run());
    }

    private synchronized List<Timer> takeDue(Duration time) {
        nanos += time.toNanos();
        date = date.plus(time);
        List<Timer> due =
                timers.stream().filter(timer -> timer.dueNanos() <= nanos).toList();
        timers.removeAll(due);
        return due;
    }
}
