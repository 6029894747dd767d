package io.keelson.cli.recover;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.cli.Samples;
import io.keelson.crds.Replica;
import io.keelson.crds.Volume;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SalvagePlanTest {
    private static final Volume LEADERLESS = Samples.volume("demo", 3, "phase: Unavailable");
    private static final Set<String> B_AND_C = Set.of("node-b", "node-c");

    @Test
    void theLatestPositionAmongTheLivingWins() {
        List<Replica> replicas = List.of(at("a", 4, 99), at("b", 3, 80), at("c", 4, 10));

        assertThat(SalvagePlan.of(LEADERLESS, replicas, B_AND_C, null).from()).isEqualTo("c");
        assertThat(SalvagePlan.of(LEADERLESS, replicas, B_AND_C, "b").risk()).contains("c is the better choice");
        assertThat(SalvagePlan.of(LEADERLESS, replicas, B_AND_C, "a").obstacle())
                .contains("node is down");
        assertThat(SalvagePlan.of(LEADERLESS, replicas, B_AND_C, "z").obstacle())
                .contains("no live replica");
    }

    @Test
    void whileAnEpochHasAPrimaryItsWordCountsForMoreThanPositionsFromTheStart() {
        Volume led = Samples.volume("demo", 3, "phase: Unavailable, primary: {replica: a, node: node-a}");
        Replica primary = Samples.replica("a", """
                state: Ready, promisedEpoch: 5, position: {epoch: 4, lsn: 1},
                leadership: {epoch: 5, peers: [{replica: b, state: Unreachable}, {replica: c, state: InSync}]}""");
        List<Replica> replicas = List.of(primary, at("b", 4, 50), at("c", 4, 10));

        assertThat(SalvagePlan.of(led, replicas, B_AND_C, null).from()).isEqualTo("c");
        assertThat(SalvagePlan.of(led, replicas, Set.of("node-a", "node-b", "node-c"), null)
                        .from())
                .isEqualTo("a");
    }

    @Test
    void aStoreThatIsDamagedOrHalfBuiltIsNoSurvivor() {
        List<Replica> replicas = List.of(
                Samples.replica("b", "state: Damaged, position: {epoch: 4, lsn: 1}"),
                Samples.replica("c", "state: Ready"));

        SalvagePlan plan = SalvagePlan.of(LEADERLESS, replicas, B_AND_C, null);

        assertThat(plan.from()).isNull();
        assertThat(plan.text()).contains("its store is Damaged", "not complete");
    }

    @Test
    void aVoterThatIsStillOpeningIsNotPassedOverUnasked() {
        List<Replica> replicas = List.of(at("b", 3, 80), Samples.replica("c", "state: Opening"));

        assertThat(SalvagePlan.of(LEADERLESS, replicas, B_AND_C, null).obstacle())
                .contains("c may still come back");
        assertThat(SalvagePlan.of(LEADERLESS, replicas, B_AND_C, "b").from()).isEqualTo("b");
    }

    @Test
    void theWordOfAPrimaryBeforeTheLastDoesNotShrinkTheRisk() {
        String led = "state: Ready, leadership: {epoch: %d, peers: [{replica: c, state: InSync}]}";

        assertThat(SalvagePlan.of(
                                LEADERLESS,
                                List.of(Samples.replica("a", led.formatted(4)), at("c", 3, 1)),
                                B_AND_C,
                                null)
                        .risk())
                .contains("only the last writes");
        assertThat(SalvagePlan.of(
                                LEADERLESS,
                                List.of(Samples.replica("a", led.formatted(3)), at("c", 3, 1)),
                                B_AND_C,
                                null)
                        .risk())
                .contains("not known to have been in sync");
    }

    @Test
    void afterARestoreOfEtcdThePersonMustChoose() {
        Volume behind = Samples.volume(
                "demo",
                3,
                "phase: Unavailable, conditions: [{type: Ready, status: 'False', reason: AuthorityBehind, message: m}]");
        List<Replica> replicas = List.of(at("b", 4, 1), at("d", 9, 1));
        Set<String> alive = Set.of("node-b", "node-d");

        assertThat(SalvagePlan.of(behind, replicas, alive, null).obstacle()).contains("--from");
        assertThat(SalvagePlan.of(behind, replicas, alive, "d").from()).isEqualTo("d");
    }

    private static Replica at(String name, long epoch, long lsn) {
        return Samples.replica(
                name, "state: Ready, promisedEpoch: 5, position: {epoch: %d, lsn: %d}".formatted(epoch, lsn));
    }
}
