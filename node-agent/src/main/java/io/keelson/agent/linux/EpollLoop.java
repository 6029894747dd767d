package io.keelson.agent.linux;

import io.keelson.engine.host.Loop;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The agent's one event loop. Each turn handles ready sockets, then timers and tasks from other threads, then what
/// was asked for [#soon], and last sends all the output of the turn.
public final class EpollLoop implements Loop, Executor, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EpollLoop.class);
    private static final long UNREAD = Long.MIN_VALUE;

    private final Consumer<Throwable> onBrokenInvariant;
    private final MemoryGauge memory = new MemoryGauge(MemoryGauge.SHORT_BYTES);
    private final Queue<Runnable> soon = new ArrayDeque<>();
    private final Queue<Runnable> flushes = new ArrayDeque<>();
    private final RandomGenerator random = new SecureRandom();
    private final Turns turns = new Turns();
    private final Workers workers = new Workers(this, Workers.KEEP_ALIVE);
    private long turnNanos = UNREAD;

    /// @param onBrokenInvariant hears of an unexpected exception on the loop or in offloaded work, after it is
    ///     logged. State can no longer be trusted then, so it should halt the process.
    public EpollLoop(Consumer<Throwable> onBrokenInvariant) {
        this.onBrokenInvariant = onBrokenInvariant;
    }

    @Override
    public long nowMillis() {
        return System.currentTimeMillis();
    }

    @Override
    public long nowNanos() {
        return System.nanoTime();
    }

    @Override
    public long turnNanos() {
        if (turnNanos == UNREAD) {
            turnNanos = System.nanoTime();
        }
        return turnNanos;
    }

    @Override
    public void soon(Runnable task) {
        requireOnLoop();
        soon.add(task);
    }

    @Override
    public Timer after(Duration delay, Runnable task) {
        requireOnLoop();
        Future<?> scheduled = turns.schedule(() -> runGuarded(task), delay.toNanos(), TimeUnit.NANOSECONDS);
        return () -> scheduled.cancel(false);
    }

    @Override
    public <T> void offload(DiskWork<T> work, Consumer<T> done, Consumer<IOException> failed) {
        requireOnLoop();
        workers.start(() -> {
            try {
                T result = work.run();
                return () -> done.accept(result);
            } catch (IOException e) {
                return () -> failed.accept(e);
            }
        });
    }

    @Override
    public ByteBufAllocator allocator() {
        return Buffers.POOL;
    }

    @Override
    public boolean isShortOfMemory() {
        return memory.isShort(nowNanos());
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    /// Runs `task` on the loop. Any thread may call this. A closed loop drops the task.
    @Override
    public void execute(Runnable task) {
        try {
            turns.execute(() -> runGuarded(task));
        } catch (RejectedExecutionException e) {
            LOG.debug("Dropped a task, since the loop is closed", e);
        }
    }

    /// Closes every socket and waits for the loop to end, so it must be called from another thread.
    @Override
    public void close() {
        execute(workers::close);
        turns.shutdownGracefully(0, 5, TimeUnit.SECONDS).syncUninterruptibly();
    }

    ChannelFuture register(Channel channel) {
        requireOnLoop();
        return turns.register(channel);
    }

    void atEndOfTurn(Runnable flush) {
        requireOnLoop();
        flushes.add(flush);
    }

    void runGuarded(Runnable task) {
        try {
            task.run();
        } catch (Throwable e) {
            brokenInvariant(e);
        }
    }

    void brokenInvariant(Throwable cause) {
        try {
            LOG.error("Stopping after an internal error; acknowledged writes are on disk", cause);
        } finally {
            onBrokenInvariant.accept(cause);
        }
    }

    private void requireOnLoop() {
        if (!turns.inEventLoop()) {
            throw new IllegalStateException(
                    "called on " + Thread.currentThread().getName() + " instead of the loop");
        }
    }

    private final class Turns extends SingleThreadIoEventLoop {
        private final Polling polling = new Polling();
        private final IdleDetector idleDetector = new IdleDetector();
        private int readySockets;

        Turns() {
            super(null, new DefaultThreadFactory("loop"), EpollIoHandler.newFactory());
        }

        @Override
        protected boolean hasTasks() {
            return polling.isPolling() || !soon.isEmpty() || !flushes.isEmpty() || super.hasTasks();
        }

        @Override
        protected int runIo() {
            turnNanos = UNREAD;
            readySockets = super.runIo();
            return readySockets;
        }

        @Override
        protected boolean runAllTasks(long timeoutNanos) {
            long startNanos = System.nanoTime();
            boolean ran = super.runAllTasks(timeoutNanos);
            boolean worked = ran || readySockets > 0 || !soon.isEmpty() || !flushes.isEmpty();
            runQueued(soon);
            runQueued(flushes);
            if (worked) {
                polling.turnWorked(startNanos);
                if (idleDetector.turnWorked(startNanos) && !isShortOfMemory()) {
                    runGuarded(Buffers::shrink);
                }
            } else {
                polling.turnFoundNothing();
            }
            return ran;
        }

        /// What these tasks add waits for the next turn, so a chain of them cannot starve the sockets.
        private void runQueued(Queue<Runnable> tasks) {
            for (int left = tasks.size(); left > 0; left--) {
                runGuarded(tasks.remove());
            }
        }
    }

    /// Notices that a busy loop has become quiet. It needs no timer: heartbeats keep even an idle loop turning.
    private static final class IdleDetector {
        private static final long PERIOD_NANOS = Duration.ofSeconds(3).toNanos();

        /// In one period. Heartbeats and checks of the disks take far fewer.
        private static final int BUSY_TURNS = 1000;

        private long periodStartNanos = System.nanoTime();
        private int turns;
        private boolean wasBusy;

        /// Counts a turn that did work, and returns whether the loop has just become quiet.
        boolean turnWorked(long nowNanos) {
            turns++;
            if (nowNanos - periodStartNanos < PERIOD_NANOS) {
                return false;
            }
            boolean becameQuiet = wasBusy && turns < BUSY_TURNS;
            wasBusy = turns >= BUSY_TURNS;
            turns = 0;
            periodStartNanos = nowNanos;
            return becameQuiet;
        }
    }
}
