package io.keelson.agent.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class FuzzingTest {
    /// The soak is seldom run, and its options name packages, which move.
    @Test
    void theFuzzerStarts() {
        assertThat(new CommandLine(new Fuzzing()).execute("--seconds=1", Parser.FRAMING.name()))
                .isZero();
    }
}
