package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.disaster.StoreSurvey;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import io.keelson.authority.step.VolumeState;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/// A9, where the simulator does not go: nodes that lie, that are deleted, and that have each gone on alone.
class RollbackTest {
    private final Scene scene = Scene.healthy(5, 3);
    private final Authority backup = scene.authority;

    @Test
    void anAuthorityFollowsFromItsAncestorsAndNotFromItsCousins() {
        Authority one = attachTo("n2");
        scene.authority = backup;
        scene.reports.clear();
        scene.attachTo = "n3";
        scene.plan();
        scene.attachTo = "n4";
        Authority other = scene.plan().authority();

        assertThat(Ancestry.follows(one, backup)).isTrue();
        assertThat(Ancestry.follows(other, backup)).isTrue();
        assertThat(Ancestry.follows(backup, one)).isFalse();
        assertThat(Ancestry.follows(other, scene.history.get(scene.history.indexOf(backup) + 1)))
                .isFalse();
    }

    @Test
    void aRatificationThatEveryNodeRefusedDoesNotBeatTheStores() {
        scene.sizeBytes *= 2;
        Authority latest = scene.settle().authority();
        scene.sizeBytes /= 2;
        scene.authority = backup;
        scene.propose(backup.epoch(), backup.membershipVersion(), backup.voters());
        Authority fork = scene.plan().authority();
        assertThat(fork.membershipVersion()).isGreaterThan(latest.membershipVersion());

        for (String node : scene.nodes.keySet()) {
            List<String> replicas = fork.members().stream().map(Member::replica).toList();
            scene.heldVolumes.put(node, new HeldVolumeReport(node, fork.volumeId(), fork.revision(), latest, replicas));
        }
        assertThat(new StoreSurvey(VolumeState.of(scene.observe(), fork)).branches())
                .containsExactly(latest, fork);
    }

    @Test
    void aNodeWithNoRoleIsNotBelieved() {
        Authority invented = attachTo("n5");
        scene.attachTo = "n1";
        restore();

        report("n5", invented);
        List.of("n1", "n2", "n3", "n4").forEach(node -> report(node, null));

        assertThat(scene.plan().authority()).isEqualTo(backup);
        assertThat(scene.notice(ConditionType.READY).reason()).isNotEqualTo(Reason.AUTHORITY_BEHIND);
    }

    @Test
    void aNodeThatIsGoneIsWaitedForUntilItsStorageNodeIsDeleted() {
        Authority latest = attachTo("n2");
        restore();
        scene.lose("n5");
        List.of("n1", "n2", "n3", "n4").forEach(node -> report(node, latest));

        scene.pass(Duration.ofDays(1));
        assertThat(scene.plan().authority()).isEqualTo(backup);
        assertThat(scene.notice(ConditionType.READY).message()).contains("n5", "delete its StorageNode");

        scene.nodes.remove("n5");
        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.authority.epoch()).isGreaterThan(latest.epoch());
    }

    @Test
    void aForkThatOnlyCountedHigherLoses() {
        scene.sizeBytes *= 2;
        Authority grown = scene.settle().authority();
        restore();
        scene.sizeBytes /= 2;
        for (int replicas : List.of(4, 5)) {
            scene.replicas = replicas;
            scene.plan();
        }
        long given = scene.authority.revision();
        assertThat(given).isGreaterThan(grown.revision());
        scene.nodes
                .keySet()
                .forEach(node -> scene.heldVolumes.put(
                        node, new HeldVolumeReport(node, grown.volumeId(), given, grown, grown.voters())));

        Authority reinstated = scene.plan().authority();

        assertThat(reinstated.spec()).isEqualTo(grown.spec());
        assertThat(reinstated.members()).isEqualTo(grown.members());
        assertThat(reinstated.retired())
                .extracting(Authority.Retirement::reason)
                .containsExactly("Rollback", "Rollback");
    }

    @Test
    void aNodeThatCannotReadADiskIsWaitedForUntilAPersonSalvages() {
        Authority latest = attachTo("n2");
        restore();
        scene.answer();
        List.of("n1", "n2", "n3", "n4").forEach(node -> report(node, latest));
        scene.salvage = new SalvageOrder(scene.on("n2").replica(), backup.epoch());
        assertThat(scene.plan().authority()).as("while n5 may yet answer").isEqualTo(backup);
        scene.heldVolumes.put(
                "n5", new HeldVolumeReport("n5", backup.volumeId(), HeldVolumeReport.INCOMPLETE, null, List.of()));

        assertThat(scene.plan().events()).extracting(Notice::reason).contains(Reason.SALVAGED);
        assertThat(scene.authority.epoch()).isGreaterThan(latest.epoch());
    }

    @Test
    void noDeletionThatCameBackIsCarriedOutWhileTheNodesAreAsked() {
        Authority latest = attachTo("n2");
        restore();
        report("n2", latest);
        scene.attachTo = null;
        scene.deleting = true;
        scene.ask("n3", ReplicaRequest.DELETE);

        assertThat(scene.plan().destroy()).isEmpty();
        assertThat(scene.plan.released()).isFalse();
    }

    @Test
    void aPromiseToAnotherElectionOfTheSameEpochIsNoAnswer() {
        scene.attachTo = "n2";
        scene.plan();
        scene.authority.members().forEach(member -> scene.store(member).electionMillis = 7);

        assertThat(scene.settle().authority().primary()).isNull();
        assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.AUTHORITY_BEHIND);
    }

    @Test
    void twoBranchesThatMayEachHaveAcknowledgedWritesAreLeftToAPerson() {
        Scene pair = Scene.healthy(2, 2);
        Authority before = pair.authority;
        Member second = pair.on("n2");
        pair.lose("n2");
        Authority alone = pair.settle().authority();
        pair.authority = before;
        pair.reports.clear();
        pair.restart("n2");
        pair.lose("n1");
        pair.attachTo = "n2";
        Authority forked = pair.run(Duration.ofMinutes(1)).authority();
        assertThat(List.of(alone, forked)).allMatch(branch -> branch.voters().size() == 1);

        pair.heldVolumes.put(
                "n1", new HeldVolumeReport("n1", before.volumeId(), forked.revision(), alone, alone.voters()));
        pair.heldVolumes.put(
                "n2", new HeldVolumeReport("n2", before.volumeId(), forked.revision(), null, forked.voters()));

        assertThat(pair.plan().authority()).isEqualTo(forked);
        assertThat(pair.notice(ConditionType.READY).message()).contains("may each hold writes", "Salvage");
        pair.salvage = new SalvageOrder(second.replica(), forked.epoch());
        assertThat(pair.settle().authority().retired())
                .extracting(Authority.Retirement::replica)
                .containsAll(alone.voters());
        assertThat(pair.notice(ConditionType.READY).reason()).isEqualTo(Reason.SERVING);
    }

    @Test
    void aForkThatWinsKeepsTheSnapshotsAndTheLastNumberOfTheOtherBranch() {
        Scene five = new Scene(5);
        Authority before = five.settle().authority();
        five.family.wanted.addAll(List.of("monday", "tuesday"));
        five.settle();
        five.family.deleted.add("tuesday");
        Authority stores = five.settle().authority();
        five.family.wanted.clear();
        five.family.deleted.clear();

        five.authority = before;
        five.family.held.clear();
        five.attachTo = "n2";
        Authority fork = five.settle().authority();
        for (String node : five.nodes.keySet()) {
            Authority held = node.equals("n3") ? stores : null;
            five.heldVolumes.put(
                    node, new HeldVolumeReport(node, fork.volumeId(), fork.revision(), held, fork.voters()));
        }
        Authority reinstated = five.plan().authority();

        assertThat(reinstated.attachment()).as("the fork won").isEqualTo(fork.attachment());
        assertThat(reinstated.lineage().snapshots()).isEqualTo(stores.lineage().snapshots());
        assertThat(reinstated.lineage().named("monday")).isPresent();
        assertThat(reinstated.lineage().lastNumber()).isEqualTo(2);
    }

    @Test
    void anAgentThatDropsTheSetupMakesNoFork() {
        scene.setup = "{}";
        Authority latest = attachTo("n2");
        restore();
        scene.nodes.keySet().forEach(node -> report(node, node.equals("n3") ? latest.withSetup(null) : latest));

        assertThat(scene.plan().reinstates()).isTrue();
    }

    private Authority attachTo(String node) {
        scene.attachTo = node;
        return scene.settle().authority();
    }

    private void restore() {
        scene.authority = backup;
        scene.reports.clear();
    }

    private void report(String node, Authority held) {
        List<String> replicas = backup.members().stream()
                .filter(member -> member.node().equals(node))
                .map(Member::replica)
                .toList();
        scene.heldVolumes.put(node, new HeldVolumeReport(node, backup.volumeId(), backup.revision(), held, replicas));
    }
}
