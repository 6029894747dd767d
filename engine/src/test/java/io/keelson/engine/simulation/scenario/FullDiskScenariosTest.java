package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.simulation.scenario.Story.MOMENT;
import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static io.keelson.engine.simulation.scenario.Story.block;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Reason;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.Plan;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.simulation.history.Request;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// The reserve is 32 blocks, and the volume has 64.
class FullDiskScenariosTest {
    private static final long JUST_FULL = 28L * BLOCK_BYTES;
    private static final Span ALL = Span.ofBlocks(0, 64);

    @RegisterExtension
    final Story story = new Story();

    @Test
    void aFullFollowerIsLeftOutAndReturnsWhenItHasRoom() {
        story.begin();
        Machine full = story.follower(0);
        full.leaveFree(JUST_FULL);
        story.run(MOMENT);
        long used = full.disk().usedBytes("stores");

        story.writeEach(0, 8);
        story.run(WHILE);

        assertThat(full.disk().usedBytes("stores")).isLessThanOrEqualTo(used);
        assertThat(story.cluster.api().status().phase()).isEqualTo(Plan.Phase.DEGRADED);
        assertThat(story.cluster.api().status().conditions())
                .anyMatch(condition -> condition.notice().reason() == Reason.DISK_FULL);
        full.leaveFree(Long.MAX_VALUE);
    }

    @Test
    void oneFullDiskOfTwoHoldsUpNoWrite() {
        story.begin(2);
        Machine full = story.follower(0);
        full.leaveFree(0);
        story.run(MOMENT);

        int value = story.write(1);

        assertThat(story.read(1)).isEqualTo(value);
        full.leaveFree(Long.MAX_VALUE);
    }

    @Test
    void aFullPrimaryHandsOverAndTakesTheRoleBackWhenItHasRoom() {
        story.begin();
        Machine full = story.primary();
        full.leaveFree(0);
        story.run(MOMENT);

        story.write(1);
        story.run(WHILE);
        assertThat(story.primary()).isNotEqualTo(full);

        full.leaveFree(Long.MAX_VALUE);
        story.until(
                "the return",
                () -> story.authority().primary() != null && story.primary().equals(full));
    }

    @ParameterizedTest
    @ValueSource(longs = {0, JUST_FULL})
    void withAllFullWritesWaitAndReadsElectionsRestartsAndTrimsGoOn(long freeBytes) {
        story.begin();
        story.attachTo(story.spare());
        int old = story.await(story.client().write(ALL)).value(0);
        story.run(WHILE);
        fillAll(freeBytes);

        // More than the attachment's window, so that nothing gets by on room that the writes have left.
        List<Request> writes = IntStream.range(0, 20)
                .mapToObj(index -> story.client().write(block(index % 2)))
                .toList();
        assertThat(story.read(0)).isEqualTo(old);
        Machine first = story.primary();
        first.cutPower();
        assertThat(story.read(1)).isEqualTo(old);
        first.start();
        story.run(WHILE);
        assertThat(story.reportOf(first).state()).isEqualTo(StoreState.READY);
        assertThat(writes).noneMatch(Request::answered);

        story.await(story.client().zero(Span.ofBlocks(2, 62)));
        assertThat(story.read(2)).isEqualTo(Cells.ZEROS);
        writes.forEach(story::await);
        fillAll(Long.MAX_VALUE);
    }

    @Test
    void aWriteThatMayHaveBeenStoredIsTakenAgainEvenOnFullDisks() {
        story.begin();
        story.attachTo(story.spare());
        Machine first = story.primary();
        first.freeze();
        Request resent = story.client().write(block(0));
        fillAll(JUST_FULL);

        first.kill();

        story.await(resent);
        fillAll(Long.MAX_VALUE);
    }

    @Test
    void writesThatMeetTheLastByteAreStoredFromTheReserveFile() {
        story.begin();
        story.cluster.machines().forEach(machine -> machine.disk().setFreeBytes(0));

        int value = story.await(story.client().write(Span.ofBlocks(0, 16))).value(0);
        story.run(WHILE);

        assertThat(story.read(5)).isEqualTo(value);
        assertThat(story.primary().disk().usedBytes("reserve")).isLessThan(48L * BLOCK_BYTES);
        assertThat(story.reports.values()).allMatch(report -> report.state() == StoreState.READY);
        fillAll(Long.MAX_VALUE);
    }

    @Test
    void aReplicaThatMissedATrimWhileFullDropsItsStaleDataAndIsRebuilt() {
        story.begin();
        Machine full = story.follower(0);
        story.await(story.client().write(ALL));
        story.run(WHILE);
        full.leaveFree(0);
        story.run(MOMENT);
        story.write(0);

        story.await(story.client().zero(Span.ofBlocks(4, 60)));
        story.settle();

        assertThat(story.reportOf(full).full()).isFalse();
        assertThat(story.sessions(SessionReport.Phase.COMPLETED))
                .extracting(SessionReport::baseKind)
                .contains(SessionReport.BaseKind.FULL_COPY);
        full.leaveFree(Long.MAX_VALUE);
    }

    private void fillAll(long freeBytes) {
        story.cluster.machines().forEach(machine -> machine.leaveFree(freeBytes));
        story.run(MOMENT);
    }
}
