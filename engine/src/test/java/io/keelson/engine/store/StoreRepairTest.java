package io.keelson.engine.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Position;
import io.keelson.engine.block.Inspection;
import io.keelson.engine.block.RegionCopy;
import io.keelson.engine.block.Snapshot;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// A store gives and takes only the version of a block that it is asked for.
class StoreRepairTest {
    private final StoreRig rig = StoreRig.opened(1);

    @Test
    void anInspectionWaitsUntilItsPositionIsApplied() {
        rig.writeAndDrain(0, 1);
        RegionCopy first = fetch(rig.checkpoint()).orElseThrow();
        rig.writeAndDrain(0, 1);

        assertThat(fetch(rig.store.log().head()).orElseThrow().checksums()[0]).isNotEqualTo(first.checksums()[0]);
        assertThat(fetch(new Position(1, 3)))
                .as("a position that the log lacks")
                .isEmpty();
        assertThat(fetch(new Position(2, 2))).as("one of another history").isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMendSparesWhatWasWrittenOrTrimmedSinceItsPosition(boolean checkpointed) {
        rig.writeAndDrain(0, 3);
        Position asOf = rig.checkpoint();
        RegionCopy old = fetch(asOf).orElseThrow();
        rig.zero(1, 1);
        rig.writeAndDrain(0, 1);
        fetch(checkpointed ? rig.checkpoint() : rig.store.log().head());

        OptionalInt mended = rig.awaitValue(done -> rig.store.repair().mend(asOf, Snapshot.LIVE, old, done));

        rig.assertContent(3);
        assertThat(mended).isEqualTo(checkpointed ? OptionalInt.empty() : OptionalInt.of(1));
    }

    private Optional<RegionCopy> fetch(Position asOf) {
        Optional<Inspection> found =
                rig.awaitValue(done -> rig.store.repair().inspect(asOf, Snapshot.LIVE, 0, 1, true, done));
        return found.flatMap(inspection -> inspection.region(0));
    }
}
