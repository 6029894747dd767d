package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.StoreState;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.fake.FakeDisk;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// A disk that fails, hangs, fills or rots takes out no more than it must.
class DiskScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    @Test
    void aWriteGoesOnWhenTheStoreOfAFollowerThatItNeedsFails() {
        story.begin(2);
        Machine follower = story.follower(0);
        follower.disk().observe((operation, _) -> {
            if (operation == FakeDisk.Operation.WRITE_DURABLY) {
                throw new IOException("injected");
            }
        });

        int value = story.write(3);

        assertThat(story.read(3)).isEqualTo(value);
        assertThat(story.authority().voters()).hasSize(1);
        follower.disk().observe((_, _) -> {});
        follower.kill();
    }

    @Test
    void aPrimaryWhoseDiskHangsResignsAndReturnsWhenItAnswers() {
        story.begin();
        Machine hung = story.primary();
        String replica = story.replicaOn(hung);
        hung.agent().loop().hangDisk(Duration.ofSeconds(13));

        story.write(3);

        assertThat(story.primary()).isNotEqualTo(hung);
        assertThat(story.reportOf(hung).state()).isEqualTo(StoreState.OPENING);
        story.until("the store's return", () -> story.reportOf(hung).state() == StoreState.READY);
        assertThat(story.replicaOn(hung)).isEqualTo(replica);
    }

    @Test
    void aRebuildThatDoesNotFitAllocatesNothingAndStartsOnceItDoes() {
        story.begin();
        Machine learner = story.follower(0);
        learner.kill();
        story.outrunTheWal(1, 2);
        learner.disk().setFreeBytes(4096);
        learner.disk()
                .observe(
                        (operation, path) -> assertThat(operation + " " + path).doesNotMatch("ALLOCATE .*reservation"));

        learner.start();
        story.run(WHILE);

        assertThat(story.sessions(SessionReport.Phase.FAILED))
                .hasSizeBetween(1, 20)
                .allMatch(report -> report.detail().contains("Free some space"));
        learner.disk().observe((_, _) -> {});
        learner.disk().setFreeBytes(Long.MAX_VALUE);
    }

    @Test
    void aStoreWhoseSyncFailedReturnsByItselfAndOneThatKeepsFailingIsReplaced() {
        story.begin();
        Machine failing = story.follower(0);
        String replica = story.replicaOn(failing);
        FakeDisk.Observer broken = (operation, _) -> {
            if (operation == FakeDisk.Operation.SYNC) {
                throw new IOException("injected");
            }
        };

        failing.disk().observe((operation, path) -> {
            if (operation == FakeDisk.Operation.SYNC && path.endsWith("/data")) {
                failing.disk().observe((_, _) -> {});
                throw new IOException("injected once");
            }
        });
        story.write(3);
        story.until("the failure", () -> story.reportOf(failing).state() == StoreState.FAILED);
        story.settle();
        assertThat(story.authority().voters()).contains(replica);

        failing.disk().observe(broken);
        story.write(4);
        story.until("the replacement", () -> story.authority().member(replica).isEmpty());
        failing.disk().observe((_, _) -> {});
    }

    @Test
    void aMissingMountIsNoLossAndItsStoreReturnsWithoutARestart() {
        story.begin();
        Machine machine = story.primary();
        String replica = story.replicaOn(machine);

        machine.setPlugged(false);
        int value = story.write(3);
        assertThat(story.reportOf(machine).state()).isEqualTo(StoreState.FAILED);
        assertThat(machine.disk().locked("stores")).isFalse();
        machine.setPlugged(true);
        story.settle();

        story.promote(machine);
        assertThat(story.replicaOn(machine)).isEqualTo(replica);
        assertThat(story.read(3)).isEqualTo(value);
    }

    @Test
    void anAgentWhoseDiskHangsAtItsStartStillServesItsAttachment() {
        story.begin();
        Machine machine = story.primary();
        int value = story.write(3);
        machine.kill();
        machine.start();
        machine.agent().loop().hangDisk(Duration.ofMinutes(2));

        assertThat(story.read(3)).isEqualTo(value);
        assertThat(story.primary()).isNotEqualTo(machine);
        story.run(Duration.ofMinutes(2));
    }

    @Test
    void aDamagedRangeCostsAFullCopyAndNotThePrimary() {
        story.begin();
        Machine primary = story.primary();
        Machine learner = story.follower(0);
        story.write(0);
        story.run(WHILE);
        learner.kill();
        story.outrunTheWal(1, 2);
        story.run(WHILE);
        primary.disk().files("stores").stream()
                .filter(path -> path.matches(".*/changes/\\d+-\\d+"))
                .forEach(path -> primary.disk().flipBit(path, 9));

        learner.start();
        story.settle();

        assertThat(story.sessions(SessionReport.Phase.COMPLETED))
                .extracting(SessionReport::baseKind)
                .contains(SessionReport.BaseKind.FULL_COPY);
        assertThat(story.reportOf(primary).state()).isEqualTo(StoreState.READY);
    }
}
