package io.keelson.engine.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SimulationTest {
    private static final int SEEDS = 3000;

    @Test
    void fixedSeedsKeepEveryInvariantAndReachEveryPath() {
        var tally = new Tally();
        LongStream.range(0, SEEDS).parallel().forEach(tally::run);

        assertThat(tally.failures())
                .as("see one again with: ./dev soak replay SEED")
                .isEmpty();
        assertThat(tally.unreached()).as("paths that never ran").isEmpty();
    }

    @Test
    void aSeedReplaysExactlyWithOrWithoutItsTrace() {
        for (long seed = 0; seed < 10; seed++) {
            var first = new ArrayList<String>();
            var second = new ArrayList<String>();

            Set<Path> reached = Simulation.run(seed, first::add);
            Simulation.run(seed, second::add);

            assertThat(second).hasSizeGreaterThan(100).isEqualTo(first);
            assertThat(Simulation.run(seed, null)).isEqualTo(reached);
        }
    }
}
