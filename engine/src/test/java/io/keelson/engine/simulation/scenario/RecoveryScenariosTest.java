package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.resync.SessionReport.Phase.ACCEPTED;
import static io.keelson.engine.resync.SessionReport.Phase.COMPLETED;
import static io.keelson.engine.resync.SessionReport.Phase.FAILED;
import static io.keelson.engine.simulation.scenario.Story.MOMENT;
import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static io.keelson.engine.simulation.scenario.Story.block;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.resync.SessionReport.BaseKind;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// R1 to R11.
class RecoveryScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    private Machine primary;
    private Machine away;

    @BeforeEach
    void fillTheVolume() {
        story.begin();
        story.await(story.client().write(story.cluster.cells().all()));
        story.run(WHILE);
        primary = story.primary();
        away = story.follower(0);
    }

    @Test
    void onlyASyncAckCountsTowardAQuorum() {
        SessionReport session = stalledSession(() -> story.writeEach(0, 2));
        story.follower(1).freeze();
        Request waiting = story.client().write(block(5));

        long far = session.targetLsn() + 1;
        story.forge(away, primary, story.envelope(away, new Message.SessionDataAck(session.session(), false)));
        story.forge(
                away,
                primary,
                story.envelope(
                        away,
                        new Message.SessionAck(
                                session.session(),
                                Contract.Kind.CATCH_UP,
                                Message.SessionAck.Phase.PROGRESS,
                                far,
                                0,
                                0,
                                true,
                                far,
                                "")));
        story.run(MOMENT);

        assertThat(waiting.answered()).isFalse();
    }

    @Test
    void aCancelledSessionDecidesNothingAndItsFramesAreRefused() {
        SessionReport first = stalledSession(() -> story.writeEach(0, 2));

        primary.agent().deliver(node -> node.cancelSession(first.volumeId(), first.epoch(), first.session()));
        story.until("another session", () -> story.sessions(ACCEPTED).size() == 2);
        story.heal();
        story.settle();

        assertThat(story.sessions(FAILED)).extracting(SessionReport::session).containsExactly(first.session());
        assertThat(story.sessions(COMPLETED)).extracting(SessionReport::kind).containsExactly(Contract.Kind.CATCH_UP);
        assertThat(story.sent(away, Message.Refused.class)).contains(new Message.Refused(Refusal.STALE_SESSION));
    }

    @Test
    void aSessionThatMakesNoProgressIsGivenUpAndDecidedAgain() {
        stalledSession(() -> story.writeEach(0, 2));

        story.until("another session", () -> story.sessions(ACCEPTED).size() == 2);

        assertThat(story.sessions(FAILED))
                .singleElement()
                .extracting(SessionReport::detail)
                .asString()
                .contains("no progress");
    }

    @Test
    void aDivergentTailIsCutAndALateCutIsRefused() {
        story.isolate(primary);
        story.client().write(block(4));
        story.run(MOMENT);
        primary.kill();
        story.cluster.api().edit(spec -> spec.attachTo = story.spare().name());
        story.until(
                "the move",
                () -> story.authority().attachment().node().equals(story.spare().name()));
        int kept = story.read(4);
        story.heal();
        story.settle();
        Message.Sync cut = story.sent(story.primary(), Message.Sync.class).stream()
                .filter(sync -> sync.cutTo() != null)
                .findFirst()
                .orElseThrow();

        story.forge(story.primary(), primary, story.envelope(primary, cut));
        story.run(MOMENT);

        assertThat(story.sent(primary, Message.SyncAck.class)
                        .getLast()
                        .facts()
                        .head()
                        .epoch())
                .isEqualTo(story.authority().epoch());
        story.promote(primary);
        assertThat(story.read(4)).isEqualTo(kept);
    }

    @Test
    void noGapIsAKeepUpAShortOneACatchUpAndALongOneARebuild() {
        absence(() -> {});
        assertThat(story.sessions).isEmpty();

        absence(() -> story.writeEach(0, 8));
        absence(() -> story.outrunTheWal(1));

        assertThat(story.sessions(COMPLETED))
                .extracting(SessionReport::kind)
                .containsExactly(Contract.Kind.CATCH_UP, Contract.Kind.REBUILD);
    }

    @Test
    void theLiveLaneFlowsDuringAReplayButAcksCoverOnlyTheGapFreePrefix() {
        SessionReport session = stalledSession(() -> story.writeEach(0, 2));
        story.frames.clear();

        story.writeEach(10, 3);
        story.run(MOMENT);

        assertThat(story.frames)
                .anyMatch(sent -> sent.to().equals(away.name())
                        && sent.envelope().message() instanceof Message.WalData data
                        && data.records().last().lsn() == session.targetLsn() + 3);
        assertThat(story.sent(away, Message.SyncAck.class))
                .noneMatch(ack -> ack.facts().head().lsn() > session.baseLsn());
    }

    @Test
    void aSlowReplicaLosesItsPinAndThePrimaryKeepsItsDisk() {
        stalledSession(() -> story.writeEach(0, 20));

        IntStream.range(0, 4).forEach(_ -> story.outrunTheWal(1));

        long wal = primary.disk().files("stores").stream()
                .filter(path -> path.contains("/wal/"))
                .mapToLong(primary.disk()::usedBytes)
                .sum();
        assertThat(wal).isLessThan(3 * story.cluster.shape().node().store().retentionBytes());
        story.heal();
        story.settle();
        assertThat(story.sessions(FAILED))
                .extracting(SessionReport::detail)
                .anyMatch(detail -> detail.contains("too slow"));
    }

    @Test
    void aVoterIsNotRebuiltUntilItHasBeenVotedOut() {
        story.cluster.api().setUp(false);
        away.kill();
        story.outrunTheWal(1);
        away.start();
        story.run(WHILE);
        assertThat(story.sent(primary, Message.SessionControl.class)).isEmpty();

        story.heal();
        story.until("a rebuild", () -> !story.sessions.isEmpty());

        assertThat(story.authority().voters()).doesNotContain(story.replicaOn(away));
    }

    @Test
    void aLearnerIsNotReadyForQuorumUntilThePrimaryAcceptsItsRebuild() {
        stalledSession(() -> story.outrunTheWal(1));
        away.cutPower();
        away.start();
        story.frames.clear();
        story.run(Duration.ofSeconds(1));
        assertThat(story.reportOf(away).position())
                .as("it marked itself incomplete durably")
                .isNull();

        story.heal();
        story.until("acceptance", () -> !story.sessions(COMPLETED).isEmpty());

        assertThat(story.sent(away, Message.SyncAck.class))
                .isNotEmpty()
                .noneMatch(ack -> ack.facts().readyForQuorum());
        assertThat(story.authority().voters()).doesNotContain(story.replicaOn(away));
    }

    @Test
    void theBaseNeverOverwritesAWriteOrTrimThatTheWalLaneHasApplied() {
        stalledSession(() -> story.outrunTheWal(IntStream.range(0, 64).toArray()));
        int newer = story.write(60);
        story.await(story.client().zero(block(61)));
        story.writeEach(0, 4);

        story.heal();
        story.settle();
        story.promote(away);

        assertThat(story.read(60)).isEqualTo(newer);
        assertThat(story.read(61)).isEqualTo(Cells.ZEROS);
    }

    @Test
    void holesAreSentAsHoles() {
        absence(() -> {
            story.await(story.client().zero(Span.ofBlocks(8, 41)));
            story.outrunTheWal(1);
        });

        assertThat(story.sessions(COMPLETED))
                .extracting(SessionReport::bytesSent)
                .containsExactly((long) BLOCK_BYTES);
        story.promote(away);
        assertThat(List.of(story.read(8), story.read(48))).containsOnly(Cells.ZEROS);
    }

    @Test
    void anyReplicaThatBecomesPrimaryCanSendADeltaOfJustWhatChanged() {
        Machine other = story.follower(1);
        absence(() -> {
            story.outrunTheWal(3, 17, 40);
            story.promote(other);
            story.outrunTheWal(3, 50);
        });

        SessionReport delta = story.sessions(COMPLETED).getLast();
        assertThat(delta.baseKind()).isEqualTo(BaseKind.DELTA);
        assertThat(delta.bytesSent()).isEqualTo(4L * BLOCK_BYTES);
        assertThat(story.sent(other, Message.SessionData.Base.class)).isNotEmpty();
    }

    @Test
    void aRebuildResumesAfterBothSidesLosePower() {
        story.cluster.api().edit(spec -> spec.replicas = 4);
        story.until(
                "most of the base",
                () -> story.sent(primary, Message.SessionData.Base.class).size() == 13);

        story.cluster.machines().forEach(Machine::cutPower);
        story.heal();
        story.settle();

        SessionReport resumed = story.sessions(COMPLETED).getLast();
        assertThat(resumed.baseKind()).isEqualTo(BaseKind.FULL_COPY);
        assertThat(resumed.bytesSent()).isBetween(1L, story.cluster.shape().sizeBytes() / 2);
    }

    private void absence(Runnable meanwhile) {
        away.kill();
        meanwhile.run();
        away.start();
        story.settle();
    }

    /// Brings the replica back, to a session whose data does not get through.
    private SessionReport stalledSession(Runnable meanwhile) {
        away.kill();
        meanwhile.run();
        story.cluster.network().holdBulk(primary.name(), away.name());
        away.start();
        story.until("a session", () -> !story.sessions.isEmpty());
        return story.sessions.getFirst();
    }
}
