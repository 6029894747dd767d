package io.keelson.engine.simulation.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.wire.Contract;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/// A8: links that are cut, in part or in one direction, that flap, or that are slow.
class PartitionScenariosTest {
    private static final Duration TO_SETTLE = Duration.ofMinutes(3);

    @RegisterExtension
    final Story story = new Story();

    @Test
    void aPrimaryWithAMajorityButTooFewForAWriteGivesWayToOneThatReachesAll() {
        story.begin();
        require(3);
        Machine between = story.follower(1);

        story.part(story.primary(), story.follower(0));

        story.write(1);
        assertThat(story.primary()).isEqualTo(between);
        assertNoFurtherElection();
    }

    @Test
    void aVoterThatIsCutOffWithTheAttachmentLeadsIfOneCopyIsEnough() {
        story.begin();
        require(1);
        Machine attached = story.primary();
        story.promote(story.follower(0));
        story.settle();

        story.isolate(attached);

        story.write(1);
        assertThat(story.primary()).isEqualTo(attached);
        assertNoFurtherElection();
    }

    @Test
    void aLeavingPrimaryDoesNotHandOverToAVoterThatWouldBeDeposedForOneThatLacksRecords() {
        Machine attached = shrinkAsThePrimaryDies(2);

        story.isolate(attached);
        attached.start();
        story.run(TO_SETTLE);

        assertThat(story.authority().members()).anyMatch(Authority.Member::leaving);
        assertNoFurtherElection();
    }

    @Test
    void twoLeavingVotersDoNotHandOverToEachOtherWhileTheOneThatStaysIsAway() {
        shrinkAsThePrimaryDies(1);

        assertThat(story.authority().members())
                .filteredOn(Authority.Member::leaving)
                .hasSize(2);
        assertNoFurtherElection();
    }

    /// Each of the six links between three voters and a fourth node is up, or cut in one direction.
    @Test
    void inEveryPartitionTheElectionsEndAndTheVolumeServesIfAnyVoterCan() {
        for (int cuts = 0; cuts < 1 << 6; cuts++) {
            story.begin();
            int minReplicas = 2 + Integer.bitCount(cuts) % 2;
            require(minReplicas);
            List<Machine> voters = List.of(story.primary(), story.follower(0), story.follower(1));
            Machine attached = cuts < 1 << 3 ? story.primary() : story.spare();
            story.attachTo(attached);
            List<List<Machine>> cut = cut(cuts, List.of(voters.get(0), voters.get(1), voters.get(2), story.spare()));
            story.run(TO_SETTLE);

            Request write = story.client().write(Story.block(1));
            assertNoFurtherElection();

            boolean possible = voters.stream()
                    .anyMatch(voter -> isLinked(cut, voter, attached)
                            && voters.stream()
                                            .filter(other -> isLinked(cut, voter, other))
                                            .count()
                                    >= minReplicas);
            assertThat(write.answered()).as("a write, with the cuts %d", cuts).isEqualTo(possible);
            story.heal();
            story.settle();
        }
    }

    @Test
    void aFollowersFlappingLinkCostsNoElectionAndNoRebuild() {
        story.begin();
        long epoch = story.authority().epoch();

        for (int flap = 0; flap < 20; flap++) {
            story.cluster
                    .network()
                    .block(story.follower(0).name(), story.primary().name());
            story.run(Duration.ofSeconds(1 + flap % 7));
            story.write(flap % 4);
            story.heal();
            story.run(Duration.ofMillis(1L << (flap % 12)));
        }

        story.settle();
        assertThat(story.authority().epoch()).isEqualTo(epoch);
        assertThat(story.sessions).noneMatch(session -> session.kind() != Contract.Kind.CATCH_UP);
    }

    @Test
    void aDelayOnEveryLinkCostsNoElection() {
        story.begin();
        long epoch = story.authority().epoch();
        Latency delay = Latency.upTo(Duration.ofMillis(40));

        story.cluster.network().latency(delay, delay);
        story.outrunTheWal(1, 2, 3);

        story.settle();
        assertThat(story.authority().epoch()).isEqualTo(epoch);
    }

    private List<List<Machine>> cut(int mask, List<Machine> machines) {
        var cut = new ArrayList<List<Machine>>();
        int link = 0;
        for (int high = 1; high < machines.size(); high++) {
            for (int low = 0; low < high; low++) {
                if ((mask >> link++ & 1) != 0) {
                    List<Machine> ends = List.of(machines.get(low), machines.get(high));
                    cut.add(link % 2 == 0 ? ends : ends.reversed());
                    story.cluster
                            .network()
                            .block(
                                    cut.getLast().getFirst().name(),
                                    cut.getLast().getLast().name());
                }
            }
        }
        return cut;
    }

    private static boolean isLinked(List<List<Machine>> cut, Machine one, Machine other) {
        return !cut.contains(List.of(one, other)) && !cut.contains(List.of(other, one));
    }

    /// Returns the dead primary. It still seems in sync when the surplus is chosen, so it is among those that stay.
    private Machine shrinkAsThePrimaryDies(int replicas) {
        story.begin();
        require(1);
        Machine primary = story.primary();
        primary.kill();
        story.cluster.api().edit(spec -> spec.replicas = replicas);
        story.run(Story.WHILE);
        return primary;
    }

    private void require(int minReplicas) {
        story.cluster.api().edit(spec -> spec.minReplicas = minReplicas);
        story.until("minReplicas in force", () -> story.authority().minReplicas() == minReplicas);
        story.settle();
    }

    private void assertNoFurtherElection() {
        long epoch = story.authority().epoch();
        story.run(TO_SETTLE);
        assertThat(story.authority().epoch()).isEqualTo(epoch);
    }
}
