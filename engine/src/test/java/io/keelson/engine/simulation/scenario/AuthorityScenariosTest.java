package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.simulation.scenario.Story.MOMENT;
import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static io.keelson.engine.simulation.scenario.Story.block;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Refusal;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// A2 to A8, and salvage.
class AuthorityScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    @Test
    void aWriteAcknowledgedBeforeFailoverSurvivesIt() {
        story.begin();
        story.attachTo(story.spare());
        Machine behind = story.follower(0);
        Machine current = story.follower(1);
        story.part(story.primary(), behind);
        int value = story.write(7);

        story.primary().cutPower();

        assertThat(story.read(7)).isEqualTo(value);
        assertThat(story.primary()).as("the other never saw the write").isEqualTo(current);
    }

    @Test
    void aRestartedPrimaryNeverLeadsItsOldEpochAgain() {
        story.begin();
        Machine primary = story.primary();
        story.cluster.api().setUp(false);
        primary.kill();
        primary.start();
        story.frames.clear();

        story.run(WHILE);

        assertThat(story.reportOf(primary).state()).isEqualTo(StoreState.READY);
        assertThat(story.reportOf(primary).leadership()).isNull();
        assertThat(story.sent(primary, Message.ToFollower.class)).isEmpty();
    }

    @Test
    void aReplicaKeepsAPromiseThatItMadeOnAFrameAloneAcrossAPowerCut() {
        story.begin();
        Machine deaf = story.follower(0);
        Envelope old = story.envelope(deaf, new Message.Sync(9, Position.START, null));
        deaf.setReachesApi(false);
        story.attachTo(story.follower(1));
        story.write(0);

        deaf.cutPower();
        story.isolate(deaf);
        deaf.start();
        story.run(MOMENT);

        assertThat(story.forge(story.cluster.machine("a"), deaf, old))
                .containsExactly(new Message.Refused(Refusal.STALE_EPOCH));
    }

    @Test
    void withTheApiServerAwayIoGoesOnAndAVoterCatchesUp() {
        story.begin();
        story.cluster.api().setUp(false);
        story.follower(0).cutPower();
        story.writeEach(0, 8);

        story.follower(0).start();
        story.until(
                "a catch-up",
                () -> !story.sessions(SessionReport.Phase.COMPLETED).isEmpty());
        story.follower(1).cutPower();

        assertThat(story.write(9)).isEqualTo(story.read(9));
    }

    @Test
    void oneComplainingReplicaDoesNotUnseatThePrimary() {
        story.begin();
        long epoch = story.authority().epoch();
        story.part(story.primary(), story.follower(0));

        story.run(Duration.ofMinutes(1));

        assertThat(story.reportOf(story.follower(0)).unreachablePrimaryEpoch()).isEqualTo(epoch);
        assertThat(story.authority().epoch()).isEqualTo(epoch);
    }

    @Test
    void ordinaryIoChangesNoReportAndAnIdleVolumeSendsNothing() {
        story.begin();
        Authority authority = story.authority();
        story.reports.clear();
        story.outrunTheWal(1, 2);
        story.run(WHILE);
        story.frames.clear();

        story.run(Duration.ofHours(1));

        assertThat(story.reports).isEmpty();
        assertThat(story.frames).isEmpty();
        assertThat(story.authority()).isEqualTo(authority);
    }

    @Test
    void absenceAloneNeverTakesTheVotersBelowMinReplicas() {
        story.begin();
        story.follower(0).cutPower();
        story.follower(1).cutPower();

        Request waiting = story.client().write(block(0));
        story.run(Duration.ofMinutes(5));

        assertThat(waiting.answered()).isFalse();
        assertThat(story.authority().voters()).hasSize(3);
    }

    @Test
    void aWipedStoreSaysSoAndIsReplaced() {
        story.begin();
        story.writeEach(0, 4);
        Machine wiped = story.follower(0);
        String lost = story.replicaOn(wiped);
        wiped.wipe();
        wiped.start();

        story.until("its report", () -> story.reports.get(lost).state() == StoreState.LOST);
        assertThat(story.reports.get(lost).position()).isNull();
        story.settle();

        assertThat(story.authority().retired())
                .extracting(Authority.Retirement::replica)
                .containsExactly(lost);
    }

    @Test
    void aVoterThatWasRebuiltInThisEpochCanBeSalvaged() {
        story.begin(5);
        Machine survivor = story.follower(0);
        survivor.kill();
        story.outrunTheWal(1);
        survivor.start();
        story.until(
                "a base",
                () -> !story.sent(story.primary(), Message.SessionData.Base.class)
                        .isEmpty());
        survivor.kill();
        survivor.start();
        story.settle();
        int value = story.write(2);
        story.run(MOMENT);

        story.cluster.machines().stream()
                .filter(machine -> !machine.equals(survivor))
                .forEach(Machine::cutPower);
        story.run(WHILE);
        salvageFrom(survivor);
        story.until("the salvage", () -> story.authority().voters().size() == 1);

        story.heal();
        assertThat(story.read(2)).isEqualTo(value);
    }

    @Test
    void aLearnerIsNotSalvagedOnItsWordFromBeforeItsRebuildBegan() {
        story.begin(2);
        story.cluster.api().edit(spec -> spec.minReplicas = 2);
        story.settle();
        story.writeEach(0, 4);
        Machine primary = story.primary();
        Machine away = story.follower(0);
        Machine learner = story.spare();
        story.part(primary, learner);
        story.cluster
                .api()
                .request(story.replicaOn(away), new ReplicaRequest(true, false, null, false, learner.name()));
        story.run(Duration.ofSeconds(1));
        away.kill();
        learner.setReachesApi(false);
        story.cluster.network().heal();
        story.cluster.network().holdBulk(primary.name(), learner.name());
        story.until("a rebuild", () -> !story.sessions.isEmpty());

        salvageFrom(learner);
        story.run(MOMENT);
        learner.setReachesApi(true);
        story.run(Duration.ofSeconds(1));

        assertThat(story.authority().retired()).isEmpty();
    }

    private void salvageFrom(Machine survivor) {
        story.cluster
                .api()
                .edit(spec -> spec.salvage = new SalvageOrder(
                        story.replicaOn(survivor), story.authority().epoch()));
    }
}
