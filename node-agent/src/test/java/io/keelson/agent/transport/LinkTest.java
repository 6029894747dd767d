package io.keelson.agent.transport;

import static io.keelson.agent.linux.RunningLoop.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.linux.Buffers;
import io.keelson.engine.host.Network;
import io.keelson.engine.host.Network.Lane;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LinkTest extends NetworkFixture {
    private final List<CompletableFuture<Void>> freezes = new ArrayList<>();

    @AfterEach
    void thawLoops() {
        freezes.forEach(frozen -> frozen.complete(null));
    }

    @Test
    void framesOfEverySizeAndShapeArriveWholeAndInOrder() {
        link();
        var random = new Random(1);
        List<byte[]> sent = new ArrayList<>();
        for (int i = 0; i < 600; i++) {
            byte[] frame = new byte[i == 0 ? Network.MAX_FRAME_BYTES : random.nextInt(1 << random.nextInt(21))];
            random.nextBytes(frame);
            sent.add(frame);
            loopOfA.run(() -> a.network.send("b", Lane.LIVE, inPieces(frame, random)));
        }

        eventually().until(() -> b.frames.size() == sent.size());
        assertThat(Arrays.deepEquals(b.frames.toArray(), sent.toArray())).isTrue();
    }

    @Test
    void unhurriedFramesArriveByThemselvesAndKeepTheirPlace() {
        link();
        var random = new Random(2);
        List<byte[]> sent = new ArrayList<>();
        for (int i = 1; i <= 200; i++) {
            byte[] frame = new byte[random.nextInt(1 << random.nextInt(19))];
            random.nextBytes(frame);
            sent.add(frame);
            if (i % 7 == 0) {
                loopOfA.run(() -> a.network.send("b", Lane.LIVE, inPieces(frame, random)));
            } else {
                loopOfA.run(() -> a.network.sendUnhurried("b", inPieces(frame, random)));
            }
        }

        eventually().until(() -> b.frames.size() == sent.size());
        assertThat(Arrays.deepEquals(b.frames.toArray(), sent.toArray())).isTrue();
    }

    @Test
    void aLoneFrameIsNeverHeldBackAtARecordBoundary() {
        link();
        for (int length = 16_370; length < 16_390; length++) {
            byte[] frame = new byte[length];
            loopOfB.run(() -> {
                b.send("a", Lane.BULK, frame);
                b.send("a", Lane.BULK, new byte[1]);
            });
        }

        eventually().untilAsserted(() -> assertThat(a.frames).hasSize(40));
    }

    @Test
    void whatIsSentTheMomentALinkIsUpArrives() throws IOException {
        b = started(new TestNode("b", key("b"), loopOfB) {
            @Override
            public void connected(String node) {
                super.connected(node);
                send(node, Lane.BULK, new byte[] {1});
                send(node, Lane.LIVE, new byte[] {2});
            }
        });

        link();

        eventually().untilAsserted(() -> assertThat(a.frames).hasSize(2));
    }

    @Test
    void aLinkLastsOnlyWhileBothEndsWantIt() {
        link();

        loopOfB.run(() -> {
            b.network.want(Set.of());
            assertThat(b.events).as("the listener is not called from within").hasSize(1);
            b.send("a", Lane.LIVE, new byte[1]);
        });
        a.awaitEvents("+b", "-b");
        loopOfB.run(() -> b.network.want(Set.of("a")));

        a.awaitEvents("+b", "-b", "+b");
        b.awaitEvents("+a", "-a", "+a");
        assertThat(a.frames).isEmpty();
    }

    @Test
    void nothingOfALinkIsHeardAfterItsReset() throws IOException {
        b = started(new TestNode("b", key("b"), loopOfB) {
            @Override
            public void received(String node, ByteBuf frame) {
                super.received(node, frame);
                network.reset(node);
            }
        });
        link();

        loopOfA.run(() -> {
            a.send("b", Lane.LIVE, new byte[1]);
            a.send("b", Lane.LIVE, new byte[1 << 20]);
        });

        b.awaitEvents("+a", "-a", "+a");
        assertThat(b.frames).hasSize(1);
    }

    @Test
    void aRestartedNodeIsFoundAtItsNewAddress() throws IOException {
        link();
        loopOfB.run(b.network::close);
        a.awaitEvents("+b", "-b");

        TestNode restarted = started(new TestNode("b", key("b"), loopOfB));
        restarted.knowAndWant(Map.of("a", a.peer()));
        a.knowAndWant(Map.of("b", restarted.peer()));

        a.awaitEvents("+b", "-b", "+b");
        restarted.awaitEvents("+a");
    }

    @Test
    void aNewLinkReplacesOneThatStillSeemsAlive() throws IOException {
        link();
        TestNode restarted = started(new TestNode("a", key("a"), loopOfB));
        CompletableFuture<Void> frozen = freeze(loopOfA.loop);

        restarted.knowAndWant(Map.of("b", b.peer()));

        b.awaitEvents("+a", "-a", "+a");
        frozen.complete(null);
    }

    @Test
    void aSilentNodeIsDroppedAndTakenBack() {
        link();

        CompletableFuture<Void> frozen = freeze(loopOfB.loop);
        a.awaitEvents("+b", "-b");
        frozen.complete(null);

        a.awaitEvents("+b", "-b", "+b");
        b.awaitEvents("+a", "-a", "+a");
    }

    @Test
    void aNodeThatKeepsStallingSoonKeepsItsLink() {
        link();
        for (int events = 1; events < 5; events += 2) {
            int before = events;
            CompletableFuture<Void> frozen = freeze(loopOfB.loop);
            eventually().until(() -> a.events.size() == before + 1);
            frozen.complete(null);
            eventually().until(() -> a.events.size() == before + 2);
        }

        freeze(loopOfB.loop).completeOnTimeout(null, 2, TimeUnit.SECONDS).join();

        loopOfB.run(() -> b.send("a", Lane.LIVE, new byte[1]));
        eventually().until(() -> a.frames.size() == 1);
        assertThat(a.events).hasSize(5);
    }

    @Test
    void neitherAPauseOfTheWholeMachineNorIdlenessAccusesAnybody() {
        link();
        long longerThanSilence = Duration.ofSeconds(2).toMillis();

        CompletableFuture<Void> frozen = freeze(loopOfA.loop);
        freeze(loopOfB.loop)
                .completeOnTimeout(null, longerThanSilence, TimeUnit.MILLISECONDS)
                .join();
        frozen.complete(null);

        eventually().during(Duration.ofMillis(longerThanSilence)).until(() -> a.events.size() + b.events.size() == 2);
    }

    /// Stops a loop until the result is completed.
    private CompletableFuture<Void> freeze(Executor loop) {
        var thaw = new CompletableFuture<Void>();
        freezes.add(thaw);
        loop.execute(thaw::join);
        return thaw;
    }

    /// Pooled, heap and composite parts, some empty.
    private static List<ByteBuf> inPieces(byte[] frame, Random random) {
        int first = random.nextInt(frame.length + 1);
        int second = random.nextInt(first, frame.length + 1);
        int third = random.nextInt(second, frame.length + 1);
        ByteBuf pooled = Buffers.POOL.directBuffer(frame.length).writeBytes(frame);
        ByteBuf composite = Buffers.POOL
                .compositeDirectBuffer()
                .addComponents(
                        true,
                        pooled.retainedSlice(first, second - first),
                        pooled.retainedSlice(second, third - second));
        return List.of(Unpooled.wrappedBuffer(frame, 0, first), composite, pooled.readerIndex(third));
    }
}
