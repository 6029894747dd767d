package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Reason;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/// A wait begins by a clock that is a year off, and goes on by one that is right: the same after it was set, or
/// another operator's.
@ParameterizedClass
@ValueSource(ints = {365, -365})
class WrongClockTest {
    private final Scene scene = Scene.healthy(4, 3);

    WrongClockTest(int daysAhead) {
        scene.clockError = Duration.ofDays(daysAhead);
    }

    private void correctTheClock() {
        scene.settle();
        scene.clockError = Duration.ZERO;
    }

    private void assertReplacesAfter(Duration timeout) {
        assertThat(scene.run(timeout.minusSeconds(1)).authority().retired()).isEmpty();
        assertThat(scene.run(Duration.ofSeconds(1)).authority().retired()).hasSize(1);
    }

    @Test
    void aGoneNodeIsReplacedOnTime() {
        scene.lose("n2");
        correctTheClock();

        assertReplacesAfter(Duration.ofMinutes(10));
    }

    @Test
    void anOperatorThatFindsANodeGoneWaitsTheWholeTime() {
        scene.lose("n2");
        correctTheClock();
        scene.restartOperator();

        assertReplacesAfter(Duration.ofMinutes(10));
    }

    @Test
    void aStoreThatWillNotOpenIsReplacedOnTime() {
        scene.store("n2").state = StoreState.OPENING;
        correctTheClock();

        assertReplacesAfter(Duration.ofMinutes(2));
    }

    @Test
    void aSnapshotGetsItsTimeToBeFlushed() {
        scene.family.flushedThrough = 0;
        scene.family.wanted.add("daily");
        correctTheClock();

        scene.run(Duration.ofMillis(500));
        assertThat(scene.family.held).isEmpty();
        scene.run(Duration.ofMinutes(1));
        assertThat(scene.family.held).hasSize(1);
    }

    @Test
    void anElectionThatCannotEndRaisesItsAlarmOnTime() {
        scene.watchingSince = scene.now().minus(Duration.ofDays(999));
        scene.kill("n2", "n3");
        scene.restart("n1");
        correctTheClock();

        assertThat(scene.run(Duration.ofSeconds(4))
                        .condition(ConditionType.READY)
                        .notice()
                        .reason())
                .isEqualTo(Reason.ELECTING);
        assertThat(scene.run(Duration.ofSeconds(1)).phase()).isEqualTo(Phase.UNAVAILABLE);
        assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.NO_FENCE_QUORUM);
    }
}
