package io.keelson.engine.simulation.scenario;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import io.keelson.engine.simulation.cluster.ApiServer;
import io.keelson.engine.simulation.cluster.Machine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// A9: the API server goes back to a backup.
class RollbackScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    @Test
    void theLatestAuthorityComesBackFromTheStores() {
        story.begin();
        int backup = api().backups().take();
        String retired = replace(story.follower(0));
        api().edit(spec -> spec.snapshots.add("later"));
        story.until(
                "the snapshot",
                () -> !story.authority().lineage().in(Lineage.State.TAKEN).isEmpty());
        int value = story.write(1);
        Authority latest = story.authority();

        api().edit(spec -> spec.snapshots.clear());
        api().backups().restore(backup);
        story.settle();

        assertThat(story.authority().epoch()).isGreaterThan(latest.epoch());
        assertThat(story.authority().members()).isEqualTo(latest.members());
        assertThat(story.authority().attachment()).isEqualTo(latest.attachment());
        assertThat(story.authority().lineage()).isEqualTo(latest.lineage());
        assertThat(story.reports.get(retired).state()).isEqualTo(StoreState.RETIRED);
        assertThat(story.read(1)).isEqualTo(value);
        assertThat(story.failures).isEmpty();
    }

    @Test
    void nothingIsWrittenUntilEveryNodeHasAnsweredAndIoGoesOnMeanwhile() {
        story.begin();
        int backup = api().backups().take();
        story.promote(story.follower(0));
        story.spare().kill();

        api().backups().restore(backup);
        story.run(Story.WHILE.multipliedBy(100));

        assertThat(api().rolledBack()).isTrue();
        assertThat(api().forks()).isEmpty();
        assertThat(api().status().condition(Plan.ConditionType.READY).notice().message())
                .contains("their stores: " + story.spare().name());
        story.write(1);
    }

    @Test
    void aForkThatOvertakesTheStoresIsNotObeyed() {
        story.begin();
        int backup = api().backups().take();
        replace(story.follower(0));
        int value = story.write(1);
        Authority latest = story.authority();
        story.cluster.machines().forEach(machine -> machine.setReachesApi(false));

        api().backups().restore(backup);
        for (int move = 0; move < 20; move++) {
            String node = move % 2 == 0 ? "b" : "a";
            api().edit(spec -> spec.attachTo = node);
            story.run(Story.MOMENT);
        }
        assertThat(api().forks().getLast().revision()).isGreaterThan(latest.revision());
        story.heal();
        story.settle();

        assertThat(story.authority().members()).isEqualTo(latest.members());
        assertThat(story.read(1)).isEqualTo(value);
    }

    @Test
    void aDiskThatComesLateWinsOverAForkThatItsNodeHasFollowed() {
        story.begin();
        int backup = api().backups().take();
        story.promote(story.follower(0));
        int value = story.write(1);
        Machine late = story.primary();
        String replica = story.replicaOn(late);
        long promised = story.authority().epoch();
        story.cluster.machines().forEach(machine -> machine.setReachesApi(machine.equals(late)));
        late.kill();
        late.setPlugged(false);

        api().backups().restore(backup);
        late.start();
        for (int move = 0; move < 20; move++) {
            String node = move % 2 == 0 ? "b" : "a";
            api().edit(spec -> spec.attachTo = node);
            story.run(Story.MOMENT);
        }
        assertThat(api().forks().getLast().epoch()).isGreaterThan(promised);
        late.setPlugged(true);
        story.run(Story.WHILE.multipliedBy(10));

        assertThat(story.reports.get(replica).promisedEpoch()).isEqualTo(promised);
        story.heal();
        story.settle();
        assertThat(story.read(1)).isEqualTo(value);
    }

    @Test
    void answersOutOfABackupElectNobody() {
        story.begin();
        Machine old = story.primary();
        Machine chosen = story.follower(1);
        api().edit(spec -> spec.promoted = story.replicaOn(chosen));
        story.until("an election", () -> story.authority().primary() == null);
        story.cluster.operators().forEach(operator -> operator.setPaused(true));
        story.run(Story.MOMENT);
        api().edit(spec -> spec.promoted = story.replicaOn(old));
        int backup = api().backups().take();
        api().edit(spec -> spec.promoted = story.replicaOn(chosen));
        story.cluster.operators().forEach(operator -> operator.setPaused(false));
        story.settle();
        assertThat(story.primary()).isEqualTo(chosen);
        int value = story.write(1);
        story.cluster.machines().forEach(machine -> machine.setReachesApi(false));

        api().backups().restore(backup);
        story.run(Story.WHILE);

        assertThat(api().forks()).isNotEmpty().allMatch(fork -> fork.primary() == null);
        story.heal();
        assertThat(story.read(1)).isEqualTo(value);
    }

    @Test
    void aRetiredStoreGoesOnRecordingAuthorities() {
        story.begin();
        Machine left = story.follower(0);
        replace(left);

        story.attachTo(story.follower(0));

        assertThat(left.disk().files("stores"))
                .filteredOn(path -> path.contains("superblock"))
                .hasSize(2)
                .allSatisfy(path -> assertThat(new String(left.disk().content(path), ISO_8859_1))
                        .contains("\"revision\":" + story.authority().revision() + ","));
    }

    @Test
    void aVolumeThatHasLeftEveryStoreOfTheBackupIsFoundAgain() {
        story.begin(1);
        int backup = api().backups().take();
        String first = story.replicaOn(story.primary());
        api().edit(spec -> spec.replicas = 2);
        story.settle();
        story.attachTo(story.follower(0));
        api().edit(spec -> spec.replicas = 1);
        story.settle();
        api().request(first, ReplicaRequest.DELETE);
        story.until(
                "the deletion",
                () -> story.cluster.machine("a").disk().files("stores").isEmpty());
        int value = story.write(1);

        api().backups().restore(backup);
        story.settle();

        assertThat(story.read(1)).isEqualTo(value);
    }

    @Test
    void aNodeRefusesToDeleteAStoreThatIsLiveInALaterAuthorityThanTheOrders() {
        story.begin();
        int backup = api().backups().take();
        Machine voter = story.follower(0);
        story.promote(voter);
        story.spare().kill();
        api().backups().restore(backup);
        List<Optional<IOException>> outcomes = new ArrayList<>();

        voter.agent()
                .deliver(node -> node.destroy(story.authority().volumeId(), story.replicaOn(voter), outcomes::add));
        story.run(Story.WHILE);

        assertThat(outcomes).singleElement().matches(Optional::isPresent);
        assertThat(voter.disk().files("stores")).isNotEmpty();
    }

    @Test
    void aPrimaryKeepsNewVotersInItsStoreBeforeItCommitsOnThemAlone() {
        story.begin();
        Machine primary = story.primary();
        long version = story.authority().membershipVersion();
        api().edit(spec -> spec.replicas = 2);
        story.until("a proposal", () -> story.reportOf(primary).leadership().proposal() != null);

        primary.agent().loop().hangDisk(Story.MOMENT.multipliedBy(20));
        story.run(Story.MOMENT.multipliedBy(10));

        assertThat(story.authority().membershipVersion()).isGreaterThan(version);
        assertThat(story.reportOf(primary).leadership().proposal()).isNotNull();
    }

    private String replace(Machine machine) {
        String replica = story.replicaOn(machine);
        api().request(replica, ReplicaRequest.REPLACE);
        story.until("the retirement", () -> story.authority().member(replica).isEmpty());
        story.settle();
        return replica;
    }

    private ApiServer api() {
        return story.cluster.api();
    }
}
