package io.keelson.engine.store;

import static io.keelson.engine.store.StoreRig.DIRECTORY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.authority.StoreState;
import io.keelson.engine.host.Disk;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import java.time.Duration;
import java.util.ArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/// Who may open a store (A6, P7).
class OwnershipTest {

    private final StoreRig rig = StoreRig.opened(1);

    @Test
    void aStoreHasOneOwnerUntilThatOneClosesOrDies() {
        FakeLoop owner = rig.loop;
        assertThat(rig.refusal()).as("the same process").isEqualTo(StoreState.BLOCKED);
        rig.boot();
        assertThat(rig.refusal()).as("another process").isEqualTo(StoreState.BLOCKED);
        assertThatThrownBy(() -> rig.blocking(() -> rig.stores.destroy("volume", "replica")))
                .hasCauseInstanceOf(Disk.LockRefusedException.class);

        owner.kill();
        rig.open();
        rig.close();
        rig.open();
        assertThat(rig.disk.locked(DIRECTORY)).isTrue();
    }

    @Test
    void theLockOutlastsAllPendingWork() {
        var lockedDuringWork = new ArrayList<Boolean>();
        rig.disk.observe((_, _) -> lockedDuringWork.add(rig.disk.locked(DIRECTORY)));
        rig.loop.diskLatency(Latency.upTo(Duration.ofSeconds(10)));
        IntStream.range(0, 8).forEach(chunk -> rig.write(4 * chunk, 4));
        rig.loop.diskLatency(Latency.upTo(Duration.ofMillis(1)));

        rig.close();
        rig.scheduler.runFor(Duration.ofMinutes(1));

        assertThat(lockedDuringWork).hasSizeGreaterThanOrEqualTo(8).containsOnly(true);
        assertThat(rig.disk.locked(DIRECTORY)).isFalse();
    }

    @Test
    void aFilesystemThatCannotLockIsRefused() {
        rig.close();
        rig.disk.loseLockSupport();

        assertThat(rig.refusal()).isEqualTo(StoreState.BLOCKED);
    }

    @Test
    void aStoreThatIsMissingOrHasAnotherIdIsLost() {
        rig.close();
        rig.disk.wipe();
        rig.boot();
        assertThat(rig.refusal()).isEqualTo(StoreState.LOST);

        rig.blocking(() -> {
            rig.stores.create(StoreRig.NAME, "another", 1, "");
            return true;
        });
        assertThat(rig.refusal()).isEqualTo(StoreState.LOST);
    }
}
