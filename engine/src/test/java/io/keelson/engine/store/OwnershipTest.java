package io.keelson.engine.store;

import static io.keelson.engine.store.StoreRig.DIRECTORY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.authority.StoreState;
import io.keelson.engine.host.Disk;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.StoreFormat;
import io.keelson.engine.store.format.Superblock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/// Who may open a store (A6, P7, P8).
class OwnershipTest {
    private static final int NEXT = Store.FORMAT + 1;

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
            rig.stores.create(StoreRig.NAME, "another", 1, "", Store.FORMAT);
            return true;
        });
        assertThat(rig.refusal()).isEqualTo(StoreState.LOST);
    }

    @Test
    void aMigrationChangesOnlyTheMarkerAndOlderCodeThenRefusesTheStore() {
        rig.writeAndDrain(3, 2);
        Superblock before = rig.store.superblock();

        upgradeTo(new StoreFormat(NEXT, Map.of(Store.FORMAT, superblock -> superblock.withFormat(NEXT))));
        rig.open();
        assertThat(rig.store.superblock()).as("until the version is in force").isEqualTo(before);
        rig.await(done -> rig.store.raiseFormat(NEXT, done));
        rig.reopen();
        assertThat(rig.store.superblock()).isEqualTo(before.withFormat(NEXT));
        rig.assertContent(1);

        upgradeTo(StoreFormat.CURRENT);
        assertRefusedUntouched();
    }

    @Test
    void aMigrationThatChangesAnythingElseIsRefused() {
        upgradeTo(new StoreFormat(
                NEXT,
                Map.of(Store.FORMAT, superblock -> superblock.withFormat(NEXT).withAuthority(""))));

        assertMigrationRefused();
    }

    @Test
    void aMarkerAdvancesOnlyThroughARegisteredMigration() {
        upgradeTo(new StoreFormat(NEXT, Map.of()));

        assertMigrationRefused();
    }

    private void upgradeTo(StoreFormat format) {
        rig.close();
        rig.settings = StoreRig.roomy(format);
        rig.boot();
    }

    private void assertMigrationRefused() {
        rig.open();
        List<String> before = image();
        rig.store.raiseFormat(NEXT, () -> {});
        rig.runUntil(Duration.ofSeconds(1), () -> !rig.failures.isEmpty());
        assertThat(rig.failures).map(StoreException::stateAfter).containsExactly(StoreState.BLOCKED);
        assertThat(image()).isEqualTo(before);
    }

    private void assertRefusedUntouched() {
        List<String> before = image();
        assertThat(rig.refusal()).isEqualTo(StoreState.BLOCKED);
        assertThat(image()).isEqualTo(before);
    }

    private List<String> image() {
        return rig.disk.files(DIRECTORY).stream()
                .map(path -> path + " " + Arrays.hashCode(rig.disk.content(path)))
                .toList();
    }
}
