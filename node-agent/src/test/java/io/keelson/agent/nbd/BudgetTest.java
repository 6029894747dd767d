package io.keelson.agent.nbd;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// As many volumes and stuck connections as a node can have, which would take too long on real sockets.
class BudgetTest {
    private static final int MIB = 1 << 20;
    private static final int VOLUMES = 500;

    private final Scheduler scheduler = new Scheduler(1);
    private final Budget budget = new Budget(new FakeLoop(scheduler, Latency.upTo(Duration.ofMillis(1))));
    private final List<Budget.Account> stuck = new ArrayList<>();
    private long admittedBytes;
    private int retries;

    @ParameterizedTest
    @ValueSource(ints = {Request.LEAST_COST_BYTES, Budget.ASSURED_BYTES, Budget.RESERVED_BYTES, 32 * MIB})
    void allVolumesTogetherStayUnderTheCapAndANewOneIsStillServed(int cost) {
        for (int i = 0; i < VOLUMES; i++) {
            flood(budget.newShare(), cost);
        }

        assertThat(stuck).hasSizeBetween(Budget.AGENT_CONNECTIONS, 2048);
        assertThat(admittedBytes).isLessThanOrEqualTo(640L * MIB);
        Budget.Share late = budget.newShare();
        assertThat(late.admitConnection()).isNull();
        assertThat(late.admitConnection()).isNull();
        assertThat(late.admitConnection()).contains("the agent has 1024 connections");
        assertThat(late.open(() -> {}).tryAdmit(Budget.ASSURED_BYTES, false)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {MIB, 32 * MIB})
    void aStuckVolumeLeavesAnotherItsLargestRequests(int cost) {
        flood(budget.newShare(), cost);

        assertThat(budget.newShare().open(() -> {}).tryAdmit(32 * MIB, false)).isTrue();
    }

    @Test
    void aStarvedConnectionIsWokenOnlyOnceItsRequestFits() {
        flood(budget.newShare(), 32 * MIB);
        Budget.Account healthy = budget.newShare().open(() -> {});

        assertThat(healthy.tryAdmit(MIB, false)).isTrue();
        healthy.release(1, MIB);
        scheduler.runFor(Duration.ofSeconds(1));
        assertThat(retries).isZero();

        stuck.getFirst().release(1, 32 * MIB);
        scheduler.runFor(Duration.ofSeconds(1));
        assertThat(retries).isGreaterThan(1);
    }

    @Test
    void aClosedConnectionMakesRoomOnAnyVolume() {
        Budget.Share first = budget.newShare();
        flood(first, MIB);
        while (stuck.size() < Budget.AGENT_CONNECTIONS - Budget.VOLUME_CONNECTIONS) {
            flood(budget.newShare(), MIB);
        }
        assertThat(budget.newShare().admitConnection()).isNull();
        Budget.Share last = budget.newShare();
        flood(last, MIB);

        first.releaseConnection();

        assertThat(last.admitConnection()).isNull();
    }

    private void flood(Budget.Share volume, int cost) {
        while (volume.admitConnection() == null) {
            stuck.add(volume.open(() -> retries++));
            while (stuck.getLast().tryAdmit(cost, false)) {
                admittedBytes += cost;
            }
        }
    }
}
