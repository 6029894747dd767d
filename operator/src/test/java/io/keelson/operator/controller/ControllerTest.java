package io.keelson.operator.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.keelson.operator.MockClusterTest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

class ControllerTest extends MockClusterTest {
    private final List<String> passes = new CopyOnWriteArrayList<>();

    private final class Recorder extends Controller<Node> {
        private final BiConsumer<Recorder, Node> action;

        Recorder(BiConsumer<Recorder, Node> action) {
            super("record", view.hosts, ControllerTest.this.api, ControllerTest.this.clock);
            this.action = action;
        }

        @Override
        protected int workers() {
            return 1;
        }

        @Override
        protected boolean needsPass(Node node) {
            return !node.getMetadata().getName().equals("ignored");
        }

        @Override
        protected void pass(Node node) {
            passes.add(node.getMetadata().getName());
            action.accept(this, node);
        }
    }

    private Node node(String name) {
        return create(Node.class, "metadata: {name: %s}", name);
    }

    @Test
    void controllersShareTheWatchOfAKindAndKeepNoTimerWhileIdle() {
        start(new Recorder((_, _) -> {}), new Recorder((_, _) -> {}));
        node("a");

        await(() -> passes.size() >= 2);
        awaitIdle();
        assertThat(requests())
                .filteredOn(request -> request.matches(".*/nodes[?].*watch=true.*"))
                .hasSize(1);
        assertThat(clock.timers()).isZero();
    }

    @Test
    void aWaitEndsOnTimeWhateverTheDateDoes() {
        node("a");
        start(new Recorder((recorder, node) -> recorder.requeue(node, Duration.ofSeconds(5))));
        await(() -> clock.timers() == 1);
        clock.setDate(Instant.EPOCH);
        runFor(4);
        int before = passes.size();

        runFor(1);

        assertThat(passes).hasSize(before + 1);
    }

    @Test
    void anObjectThatNeedsNoPassGetsNoneAtTheStartOrWhenItIsWoken() {
        node("ignored");
        node("a");
        var recorder = new Recorder((_, _) -> {});
        start(recorder);
        await(() -> passes.contains("a"));

        recorder.wakeAll();
        awaitIdle();

        assertThat(passes).hasSizeGreaterThan(1).containsOnly("a");
    }

    @Test
    void aPassThatFailsIsMadeAgain() {
        node("a");
        start(new Recorder((_, _) -> {
            throw new IllegalStateException("not now");
        }));

        runUntil(() -> passes.size() > 3);
    }

    @Test
    void anObjectThatIsMadeAgainWhileItsDeletionIsQueuedGetsItsPass() {
        var proceed = new Semaphore(0);
        Node first = node("a");
        var recorder = new Recorder((_, node) -> {
            if (node.getMetadata().getName().equals("slow")) {
                proceed.acquireUninterruptibly();
                proceed.release();
            }
        });
        start(recorder);
        node("slow");
        await(() -> passes.contains("slow"));
        passes.clear();
        var heard = new CopyOnWriteArrayList<String>();
        view.hosts.listen(node -> heard.add(node.getMetadata().getUid()));

        client.resource(first).delete();
        Node second = node("a");
        await(() -> heard.contains(second.getMetadata().getUid()));
        proceed.release();

        await(() -> passes.contains("a"));
    }

    @Test
    void aClusterControllerTakesInManyEventsWithOneRoundEachSecond() {
        var controller = new ClusterController("count", api, clock) {
            @Override
            protected void round() {
                passes.add("round");
            }
        };
        start(controller);
        awaitIdle();
        for (int event = 0; event < 10; event++) {
            controller.wake();
            awaitIdle();
        }
        assertThat(passes).hasSize(1);

        runFor(5);

        assertThat(passes).hasSize(2);
        assertThat(clock.timers()).isZero();
    }
}
