package io.keelson.agent.transport;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/// The limit and its ticker, on a fake clock.
class SilenceLimitTest {
    private static final Duration BUSY = ofMillis(10);
    private static final Duration IDLE = ofMillis(250);

    @Test
    void aCalmBusyLinkEndsAtTheFloor() {
        assertThat(new Rig(BUSY).timeToNoticeAHang()).isBetween(ofMillis(590), ofMillis(600));
        assertThat(new Rig(BUSY, ofSeconds(2)).timeToNoticeAHang()).isBetween(ofMillis(1990), ofSeconds(2));
    }

    @Test
    void anIdleLinkBearsAsLongAStallAsABusyOneAndTicksOnlyForHeartbeats() {
        var rig = new Rig(IDLE);
        int ticks = rig.ticks;
        int beats = rig.beats;
        rig.run(ofSeconds(10));
        assertThat(rig.ticks - ticks).isEqualTo(rig.beats - beats).isBetween(39, 40);

        rig.run(ofMillis(240));
        rig.peerStalls(ofMillis(590));
        assertThat(rig.breaks).isZero();
    }

    @Test
    void oneHangOfEitherSideTeachesNothing() {
        var rig = new Rig(BUSY);
        rig.peerStalls(ofSeconds(3));
        rig.run(ofSeconds(4));
        rig.ownStall(ofSeconds(8));
        rig.run(ofSeconds(4));

        assertThat(rig.breaks).isEqualTo(1);
        assertThat(rig.timeToNoticeAHang()).isLessThanOrEqualTo(ofMillis(600));
    }

    @Test
    void stallsOfThisProcessAccuseNobodyAndRaiseTheLimit() {
        var rig = new Rig(BUSY);
        for (int stall = 0; stall < 2; stall++) {
            rig.ownStall(ofSeconds(1));
            rig.run(ofSeconds(2));
        }
        rig.peerStalls(ofSeconds(2));
        assertThat(rig.breaks).isZero();
    }

    @Test
    void lateHeartbeatsRaiseTheLimitBeforeAnyBreak() {
        var rig = new Rig(BUSY);
        for (int millis : new int[] {550, 550, 900, 900, 1800}) {
            rig.peerStalls(ofMillis(millis));
            rig.run(ofSeconds(1));
        }
        assertThat(rig.breaks).isZero();
    }

    @Property(tries = 50, seed = "1")
    void anOverloadedPeerSoonKeepsItsLinkAndCalmBringsTheFloorBack(@ForAll long seed) {
        var random = new Random(seed);
        var rig = new Rig(BUSY);
        for (int stall = 0; stall < 100; stall++) {
            rig.peerStalls(ofMillis(random.nextInt(200, 3000)));
            rig.run(ofMillis(random.nextInt(500, 4000)));
        }
        assertThat(rig.breaks).isLessThanOrEqualTo(5);

        rig.run(ofMinutes(3));
        assertThat(rig.timeToNoticeAHang()).isLessThanOrEqualTo(ofMillis(600));
    }

    @Test
    void aHangIsNoticedHoweverBadTheLinkHasBeen() {
        var rig = new Rig(BUSY);
        for (int stall = 0; stall < 20; stall++) {
            rig.peerStalls(ofSeconds(9));
            rig.run(ofSeconds(1));
        }
        assertThat(rig.timeToNoticeAHang()).isBetween(ofSeconds(9), SilenceLimit.CEILING);
    }

    /// A link, past its warm-up, whose peer sends at a steady pace and dials again at once.
    private static final class Rig implements Ticker.Listener {
        private final Scheduler scheduler = new Scheduler(1);
        private final FakeLoop loop = new FakeLoop(scheduler, Latency.upTo(BUSY));
        private final Duration pace;
        private final SilenceLimit limit;
        private boolean up = true;
        private boolean peerStalled;
        int breaks;
        int ticks;
        int beats;

        Rig(Duration pace) {
            this(pace, SilenceLimit.DEFAULT_FLOOR);
        }

        Rig(Duration pace, Duration floor) {
            this.pace = pace;
            var ticker = new Ticker(loop);
            limit = new SilenceLimit(floor, ticker.stalls(), loop.nowNanos());
            limit.linked(loop.nowNanos());
            ticker.add(this);
            sendSteadily();
            run(ofSeconds(5));
        }

        void run(Duration time) {
            scheduler.runFor(time);
        }

        void peerStalls(Duration time) {
            peerStalled = true;
            run(time);
            peerStalled = false;
            send();
        }

        void ownStall(Duration time) {
            loop.freeze();
            run(time);
            loop.thaw();
        }

        Duration timeToNoticeAHang() {
            send();
            peerStalled = true;
            long startNanos = loop.nowNanos();
            assertThat(scheduler.runUntil(ofMinutes(1), () -> !up)).isTrue();
            return ofMillis((loop.nowNanos() - startNanos) / 1_000_000);
        }

        @Override
        public long tick(long nowNanos, long stallNanos, boolean beat) {
            ticks++;
            beats += beat ? 1 : 0;
            long leftNanos = up ? limit.check(nowNanos, stallNanos) : Long.MAX_VALUE;
            if (leftNanos > 0) {
                return leftNanos;
            }
            limit.expired(nowNanos);
            up = false;
            breaks++;
            return Long.MAX_VALUE;
        }

        private void sendSteadily() {
            if (!peerStalled) {
                send();
            }
            loop.after(pace, this::sendSteadily);
        }

        private void send() {
            if (!up) {
                up = true;
                limit.linked(loop.nowNanos());
            }
            limit.heard(loop.nowNanos());
            if (pace.equals(BUSY)) {
                limit.heardFrame();
            }
        }
    }
}
