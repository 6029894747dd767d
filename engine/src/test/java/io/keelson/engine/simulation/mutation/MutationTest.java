package io.keelson.engine.simulation.mutation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Keeps the mutations in step with the shipped code. `./dev soak` hunts them all.
class MutationTest {
    @ParameterizedTest
    @MethodSource("io.keelson.engine.simulation.mutation.Mutation#all")
    void everyMutationStillAppliesAndCompiles(Mutation mutation) {
        assertThatNoException().isThrownBy(() -> new MutantLoader(mutation.patches()));
    }

    @Test
    @Tag("long")
    void aReplicaThatNoClientReadsIsCheckedToo() throws Exception {
        assertThat(StoreMutation.BIT_SET_ON_RECEIVE.hunt()).get().asString().contains("where the volume has");
    }

    @Test
    @Tag("long")
    void aMutantIsCaughtAndItsSeedIsNamed() throws Exception {
        assertThat(ReplicationMutation.PARTIAL_WRITE_MERGED_OUT_OF_ORDER.hunt())
                .get()
                .asString()
                .containsPattern("seed \\d+ failed")
                .contains("no order explains");
    }
}
