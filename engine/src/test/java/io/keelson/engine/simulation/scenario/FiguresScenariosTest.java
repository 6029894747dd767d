package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.simulation.scenario.Story.MOMENT;
import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static io.keelson.engine.simulation.scenario.Story.block;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.client.Traffic;
import io.keelson.engine.node.VolumeFigures;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.replica.PrimaryFigures;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.history.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// What a node measures for its metrics is what happened.
class FiguresScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    private Machine primary;

    @BeforeEach
    void begin() {
        story.begin();
        primary = story.primary();
    }

    @Test
    void eachRequestCountsOnceAndTheDataFollowsWritesAndTrims() {
        story.writeEach(0, 3);
        story.read(1);
        story.run(WHILE);
        assertThat(figures(primary).primary().dataBytes()).isEqualTo(3L * BLOCK_BYTES);

        story.await(story.client().zero(block(2)));
        story.run(WHILE);

        assertThat(figures(primary).primary().dataBytes()).isEqualTo(2L * BLOCK_BYTES);
        assertThat(figures(primary).traffic())
                .extracting(traffic -> "%s %d %d %d"
                        .formatted(
                                traffic.kind(),
                                Arrays.stream(traffic.ended()).sum(),
                                traffic.bytes(),
                                traffic.waiting()))
                .containsExactly("READ 1 4096 0", "WRITE 3 12288 0", "ZERO 1 4096 0");
    }

    @Test
    void aWriteWithNoQuorumIsShownWaitingAndThenWithItsWholePause() {
        List<Machine> followers = List.of(story.follower(0), story.follower(1));
        followers.forEach(Machine::freeze);
        Request held = story.client().write(block(0));
        story.run(Duration.ofMillis(1200));
        assertThat(writes().waiting()).isOne();

        followers.forEach(Machine::thaw);
        story.await(held);

        assertThat(writes().waiting()).isZero();
        assertThat(writes().totalNanos()).isBetween(1_200_000_000L, 2_500_000_000L);
        assertThat(writes().ended()[Arrays.binarySearch(Traffic.boundsSeconds(), 2.5)])
                .isOne();
    }

    @Test
    void anAbsentReplicaLagsByWhatItMissedAndItsSessionIsShownForAWhile() {
        Machine away = story.follower(0);
        story.run(MOMENT);
        away.kill();
        story.run(MOMENT);
        story.writeEach(0, 3);
        story.run(Duration.ofSeconds(1));

        assertThat(lagOf(away).records()).isEqualTo(3);
        assertThat(lagOf(away).nanos()).isBetween(1_000_000_000L, 2_000_000_000L);

        away.start();
        story.settle();

        assertThat(lagOf(away)).isEqualTo(new PrimaryFigures.Lag(story.replicaOn(away), away.name(), 0, 0));
        SessionReport ended = story.sessions(SessionReport.Phase.COMPLETED).getLast();
        assertThat(figures(primary).sessions())
                .isEqualTo(new VolumeFigures.Sessions(1, 0, ended.bytesSent(), List.of(ended)));
        story.run(Duration.ofMinutes(6));
        assertThat(figures(primary).sessions().recent()).isEmpty();
    }

    @Test
    void figuresGoWithTheAttachmentAndThePrimary() {
        Machine next = story.follower(0);
        story.write(0);

        story.attachTo(next);
        story.until(
                "the primary to follow",
                () -> story.authority().primary() != null && story.primary().equals(next));
        story.settle();

        assertThat(figures(primary).traffic()).isEmpty();
        assertThat(figures(primary).primary()).isNull();
        assertThat(figures(next).traffic()).isNotEmpty();
        assertThat(figures(next).primary().lags()).hasSize(2);
    }

    @Test
    void aRepairCountsOnTheNodeThatWasDamaged() {
        var rot = new RotStory(story);
        rot.writeCold(2);
        rot.inData(primary, 0);

        story.read(0);

        assertThat(figures(primary).rot()).isEqualTo(Map.of(RotFinding.Kind.BLOCKS_REPAIRED, 1L));
        assertThat(figures(story.follower(0)).rot()).isEmpty();
    }

    private Traffic.Figures writes() {
        return figures(primary).traffic().stream()
                .filter(traffic -> traffic.kind() == Traffic.Kind.WRITE)
                .findFirst()
                .orElseThrow();
    }

    private PrimaryFigures.Lag lagOf(Machine machine) {
        return figures(primary).primary().lags().stream()
                .filter(lag -> lag.node().equals(machine.name()))
                .findFirst()
                .orElseThrow();
    }

    private VolumeFigures figures(Machine machine) {
        var figures = new ArrayList<VolumeFigures>();
        machine.agent().deliver(node -> figures.addAll(node.figures()));
        story.until("the figures", () -> !figures.isEmpty());
        return figures.getFirst();
    }
}
