package io.keelson.agent.linux;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Threads for blocking work. Work never queues, so a hung disk holds up nothing else; callers bound what they start.
///
/// The loop alone keeps the list of idle threads, so a hand-off is one store and one wake-up, with no lock.
final class Workers {
    static final Duration KEEP_ALIVE = Duration.ofSeconds(10);

    private final EpollLoop loop;
    private final Duration keepAlive;
    /// The most recently used first: it is the one whose stack is still in the processor's cache.
    private final Deque<Worker> idle = new ArrayDeque<>();
    private int fewestIdleSinceSweep;
    private boolean sweepScheduled;
    private volatile boolean closed;

    /// @param keepAlive a thread ends once it has had no work for one to two such periods
    Workers(EpollLoop loop, Duration keepAlive) {
        this.loop = loop;
        this.keepAlive = keepAlive;
    }

    /// Runs `job` on a thread, and then what it returns on the loop.
    void start(Supplier<Runnable> job) {
        Worker worker = idle.pollFirst();
        fewestIdleSinceSweep = Math.min(fewestIdleSinceSweep, idle.size());
        if (worker == null) {
            worker = new Worker();
            worker.thread.start();
        }
        worker.next = job;
        LockSupport.unpark(worker.thread);
    }

    void close() {
        closed = true;
        retire(idle.size());
    }

    private void rest(Worker worker) {
        idle.addFirst(worker);
        if (closed) {
            retire(1);
        } else if (!sweepScheduled) {
            scheduleSweep();
        }
    }

    private void scheduleSweep() {
        fewestIdleSinceSweep = idle.size();
        sweepScheduled = !idle.isEmpty();
        if (sweepScheduled) {
            loop.after(keepAlive, () -> {
                retire(Math.min(fewestIdleSinceSweep, idle.size()));
                scheduleSweep();
            });
        }
    }

    private void retire(int count) {
        for (int i = 0; i < count; i++) {
            Worker worker = idle.removeLast();
            worker.retired = true;
            LockSupport.unpark(worker.thread);
        }
    }

    private final class Worker {
        final Thread thread = Thread.ofPlatform().name("disk").daemon().unstarted(() -> loop.runGuarded(this::work));
        volatile @Nullable Supplier<Runnable> next;
        volatile boolean retired;

        private void work() {
            while (!retired) {
                Supplier<Runnable> job = next;
                if (job == null) {
                    LockSupport.park();
                } else {
                    next = null;
                    finish(job.get());
                }
            }
        }

        private void finish(Runnable completion) {
            if (closed) {
                retired = true;
                return;
            }
            loop.execute(() -> {
                rest(this); // First, so that the completion's next piece of work gets this thread.
                completion.run();
            });
        }
    }
}
