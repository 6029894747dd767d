package io.keelson.agent.linux;

import static io.keelson.agent.linux.RunningLoop.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Pages;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(120)
class EpollLoopTest {
    @RegisterExtension
    final RunningLoop running = new RunningLoop();

    private final EpollLoop loop = running.loop;
    private final List<String> events = new CopyOnWriteArrayList<>();

    @Test
    void tasksRunInOrderAfterTheirCallerAndOutputGoesLast() {
        running.run(() -> {
            loop.atEndOfTurn(() -> events.add("flush"));
            loop.soon(() -> {
                loop.soon(() -> events.add("next turn"));
                events.add("first");
            });
            loop.soon(() -> events.add("second"));
            events.add("caller");
        });

        eventually().until(() -> events.size() == 5);
        assertThat(events).containsExactly("caller", "first", "second", "flush", "next turn");
    }

    @Test
    void aCancelledTimerDoesNotFire() {
        running.run(() -> {
            loop.after(Duration.ofMillis(1), () -> events.add("cancelled")).cancel();
            loop.after(Duration.ofMillis(5), () -> events.add("kept"));
        });

        eventually().until(() -> !events.isEmpty());
        assertThat(events).containsExactly("kept");
    }

    @Test
    void hungWorkStarvesNoOtherWork() {
        var disk = new Semaphore(0);
        List<CompletableFuture<Boolean>> hung = new CopyOnWriteArrayList<>();
        for (int i = 0; i < 100; i++) {
            hung.add(offload(() -> {
                disk.acquireUninterruptibly();
                return true;
            }));
        }

        assertThat(offload(() -> "done").join()).isEqualTo("done");

        disk.release(hung.size());
        assertThat(hung).allMatch(CompletableFuture::join);
    }

    @Test
    void theLastThreadToFinishIsUsedNext() {
        Thread first = offload(Thread::currentThread).join();

        assertThat(offload(Thread::currentThread).join()).isSameAs(first);
    }

    @Test
    void aThreadEndsWhenIdleThoughItWasUsedAgainMeanwhile() {
        var workers = new Workers(loop, Duration.ofMillis(200));
        var last = new CompletableFuture<Thread>();
        Runnable useAgain = () -> workers.start(() -> {
            last.complete(Thread.currentThread());
            return () -> {};
        });

        running.run(() -> workers.start(() -> useAgain));

        eventually().until(() -> !last.join().isAlive());
    }

    @Test
    void aDiskErrorGoesToTheCaller() {
        var error = new IOException("no space");

        assertThat(offload(() -> {
                    throw error;
                }))
                .failsWithin(RunningLoop.TIMEOUT)
                .withThrowableThat()
                .withCause(error);
    }

    @Test
    void anyOtherExceptionIsABrokenInvariant() {
        Runnable bug = () -> {
            throw new ArithmeticException("expected by the test");
        };
        loop.execute(bug);
        running.run(() -> {
            loop.soon(bug);
            loop.after(Duration.ZERO, bug);
            loop.offload(() -> 1, _ -> bug.run(), _ -> {});
            loop.offload(() -> List.of().getFirst(), _ -> {}, _ -> {});
        });

        eventually().untilAsserted(() -> assertThat(running.failures).hasSize(5));
        running.failures.clear();
    }

    @Test
    void otherThreadsMayNotTouchTheLoopsQueues() {
        assertThatIllegalStateException().isThrownBy(() -> loop.soon(() -> {}));
    }

    @Test
    void anyByteOfABufferCanBePutOnAPageBoundary() {
        for (int index : new int[] {0, 1, 4095, 70_001}) {
            ByteBuf buffer = Pages.alignedAt(loop.allocator(), 70_001, index);

            assertThat(buffer.writableBytes()).isEqualTo(70_001);
            assertThat((Pages.address(buffer.nioBuffer(0, 1)) + index) % 4096).isZero();
            buffer.release();
        }
    }

    private <T> CompletableFuture<T> offload(Loop.DiskWork<T> work) {
        var result = new CompletableFuture<T>();
        running.run(() -> loop.offload(work, result::complete, result::completeExceptionally));
        return result;
    }
}
