package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.simulation.scenario.Story.WHILE;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.plan.Plan;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.simulation.history.Request;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// A10: disks that move to other nodes, and their clones.
class MovedDiskScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aReplicaFollowsItsDiskWithNoRebuild(int replicas) {
        story.begin(replicas);
        int value = story.write(1);
        Machine former = story.primary();
        String replica = story.replicaOn(former);

        story.spare().takeDiskOf(former);
        story.spare().start();
        story.attachTo(story.spare());

        assertThat(story.cluster.machineOf(replica)).isEqualTo(story.spare());
        assertThat(story.read(1)).isEqualTo(value);
        assertThat(story.authority().retired()).isEmpty();
        assertThat(story.authority().memory().moved()).isEmpty();
    }

    @Test
    void aLearnerOnTheNewNodeGivesWayToTheOnlyVoter() {
        story.begin(1);
        int value = story.write(1);
        String voter = story.replicaOn(story.primary());
        Machine target = story.spare();
        target.takeDiskOf(story.primary());
        story.cluster.api().edit(spec -> {
            spec.replicas = 2;
            spec.attachTo = target.name();
        });
        story.until("a learner on the new node", () -> nodes().contains(target.name()));
        String learner = story.replicaOn(target);

        story.heal();
        story.settle();

        assertThat(story.read(1)).isEqualTo(value);
        assertThat(story.cluster.machineOf(voter)).isEqualTo(target);
        assertThat(story.authority().retired())
                .extracting(Authority.Retirement::replica)
                .containsExactly(learner);
        assertThat(nodes()).hasSize(2).doesNotHaveDuplicates();
    }

    @Test
    void allReplicasMayMoveAtOnce() {
        story.begin();
        int value = story.write(1);
        List<Machine> row = story.cluster.machines();
        List<String> voters = story.authority().voters();

        for (int index = voters.size(); index > 0; index--) {
            row.get(index).takeDiskOf(row.get(index - 1));
        }
        story.heal();
        story.settle();

        assertThat(story.read(1)).isEqualTo(value);
        assertThat(story.authority().voters()).isEqualTo(voters);
    }

    @Test
    void anOriginalThatReturnsAfterItsCloneTookOverNeverCountsAgain() {
        story.begin(1);
        story.write(1);
        Machine original = story.primary();
        original.cutPower();
        story.spare().takeCloneOf(original);
        story.spare().start();
        story.attachTo(story.spare());
        int later = story.write(1);

        original.start();
        story.run(WHILE);
        story.spare().kill();
        story.run(WHILE);

        assertThat(nodes()).containsExactly(story.spare().name());
        assertThat(advice()).doesNotContain("salvage");
        story.heal();
        story.settle();
        assertThat(story.read(1)).isEqualTo(later);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCloneThatWasSeenBesideItsOriginalOrIsFromAnEarlierEpochIsNeverTaken(boolean seen) {
        story.begin(1);
        Machine original = story.primary();
        story.spare().takeCloneOf(original);
        if (!seen) {
            original.kill();
        }
        (seen ? story.spare() : original).start();
        story.run(WHILE);
        int later = story.write(1);

        original.kill();
        story.spare().start();
        story.run(WHILE);

        assertThat(nodes()).containsExactly(original.name());
        story.heal();
        story.settle();
        assertThat(story.read(1)).isEqualTo(later);
    }

    @Test
    void ofTwoCopiesNeitherIsTakenUntilOneIsGone() {
        story.begin(1);
        Machine original = story.primary();
        Machine second = story.cluster.machine("b");
        story.attachTo(story.spare());
        second.takeCloneOf(original);
        story.spare().takeDiskOf(original);
        second.start();
        story.spare().start();
        story.run(WHILE);
        assertThat(nodes()).containsExactly(original.name());

        second.kill();
        story.settle();

        assertThat(nodes()).containsExactly(story.spare().name());
    }

    @Test
    void anOldCloneAndALaggingVoterElectNobody() {
        story.begin();
        Machine primary = story.primary();
        Machine cloned = story.follower(0);
        Machine lagging = story.follower(1);
        story.spare().takeCloneOf(cloned);
        lagging.kill();
        int value = story.write(1);
        primary.kill();
        cloned.kill();

        story.spare().start();
        story.run(WHILE);
        lagging.start();
        story.run(WHILE);

        assertThat(nodes()).contains(story.spare().name());
        assertThat(story.authority().primary()).isNull();
        assertThat(advice()).contains("kubectl keelson salvage demo");
        story.heal();
        story.settle();
        assertThat(story.read(1)).isEqualTo(value);
    }

    @Test
    void twoVotersOnOneNodeAcknowledgeNothingUntilAnotherNodeHasTheWrite() {
        Machine away = bringTwoVotersToTheAttachedNode();

        away.cutPower();
        Request write = story.client().write(Story.block(2));
        story.run(WHILE);

        assertThat(write.answered()).isFalse();
        assertThat(advice()).contains("A write needs 2 replicas, so I/O waits for", "on " + away.name());
        story.spare().start();
        story.await(write);
        assertThat(nodes()).hasSize(3).doesNotHaveDuplicates();
    }

    @Test
    void twoVotersOnTheAttachedNodeDoNotHandOverToEachOther() {
        bringTwoVotersToTheAttachedNode();
        story.run(WHILE);
        long epoch = story.authority().epoch();

        story.run(Duration.ofMinutes(5));

        assertThat(story.authority().epoch()).isEqualTo(epoch);
    }

    @Test
    void aLowerCountOfReplicasTakesOneOfTwoVotersOnOneNode() {
        Machine other = bringTwoVotersToTheAttachedNode();

        story.cluster.api().edit(spec -> {
            spec.replicas = 2;
            spec.minReplicas = 2;
        });
        story.settle();

        assertThat(story.authority().retired())
                .singleElement()
                .matches(retirement ->
                        !story.cluster.machineOf(retirement.replica()).equals(other));
    }

    @Test
    void writesStayOutOfTheLogWhileOnlyTwoVotersOnOneNodeHaveRoom() {
        Machine other = bringTwoVotersToTheAttachedNode();
        other.leaveFree(20L * Blocks.BLOCK_BYTES);
        story.run(WHILE);

        Request write = story.client().write(Story.block(2));
        story.await(story.client().zero(Story.block(1)));

        assertThat(write.answered()).isFalse();
        other.leaveFree(Long.MAX_VALUE);
        story.await(write);
    }

    /// Returns the node of the third voter. No other node runs, so neither of the two can be replaced.
    private Machine bringTwoVotersToTheAttachedNode() {
        story.begin();
        Machine other = story.primary();
        Machine shared = story.follower(0);
        Machine former = story.follower(1);
        String moving = story.replicaOn(former);
        story.attachTo(shared);
        story.cluster.machines().forEach(Machine::cutPower);
        story.run(WHILE);
        FakeDisk removed = shared.giveUpDisk();
        shared.takeDiskOf(former);
        shared.start();
        story.until("the move", () -> story.cluster.machineOf(moving).equals(shared));
        shared.takeBack(removed);
        shared.start();
        other.start();
        story.write(1);
        return other;
    }

    private List<String> nodes() {
        return story.authority().members().stream().map(Authority.Member::node).toList();
    }

    private String advice() {
        return story.cluster
                .api()
                .status()
                .condition(Plan.ConditionType.READY)
                .notice()
                .message();
    }
}
