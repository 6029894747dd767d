package io.keelson.engine.simulation.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.NodeOrders.Use;
import io.keelson.engine.simulation.cluster.Machine;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/// The primary's node is evacuated under writes, and something intervenes after each step of that.
class EvacuationScenariosTest {
    @RegisterExtension
    final Story story = new Story();

    private Machine old;
    private String replica;
    private int lastValue;

    /// The steps: the record, the store's ID, an only replica's second voter, the handover's two writes, and the
    /// swap.
    static Stream<Arguments> steps() {
        return IntStream.rangeClosed(1, 3)
                .boxed()
                .flatMap(replicas -> IntStream.rangeClosed(1, 5).mapToObj(steps -> Arguments.of(replicas, steps)));
    }

    @ParameterizedTest
    @MethodSource("steps")
    void undoingLeavesAsManyVotersAndEveryWrite(int replicas, int steps) {
        evacuate(replicas, steps);

        order(Use.OPEN);

        assertWhole(replicas);
    }

    @ParameterizedTest
    @MethodSource("steps")
    void aPowerCutOfEveryNodeOnlyDelaysIt(int replicas, int steps) {
        evacuate(replicas, steps);

        story.cluster.machines().forEach(Machine::cutPower);
        story.heal();

        assertWhole(replicas);
        assertThat(story.authority().member(replica)).isEmpty();
    }

    private void evacuate(int replicas, int steps) {
        story.begin(replicas);
        story.writeEach(1, 4);
        old = story.primary();
        replica = story.replicaOn(old);
        lastValue = story.write(0);
        long revision = story.authority().revision();
        order(Use.EVACUATE);
        story.client().write(Story.block(1));
        story.until("the step", () -> story.authority().revision() >= revision + steps);
    }

    private void order(Use use) {
        old.order(new NodeOrders(use, Map.of(), List.of(replica), false, false));
    }

    private void assertWhole(int replicas) {
        story.run(Story.WHILE);
        story.settle();
        assertThat(story.read(0)).isEqualTo(lastValue);
        assertThat(story.authority().voters()).hasSize(replicas);
        assertThat(story.authority().members()).hasSize(replicas).noneMatch(Member::leaving);
    }
}
