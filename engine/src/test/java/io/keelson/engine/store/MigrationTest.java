package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.host.DiskFile.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.StoreState;
import io.keelson.engine.block.Change;
import io.keelson.engine.host.DiskFile;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.extent.PageAddress;
import io.keelson.engine.store.extent.SnapshotCatalog;
import io.keelson.engine.store.format.Migration;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreFormat;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.store.offline.ClosedStore;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/// A store reaches the current format as it opens, with the same content or not at all (P8).
class MigrationTest {
    private static final int NEXT = Store.FORMAT + 1;
    private static final int MOVED_PAGES = 16;

    private StoreRig rig = filled(1);

    @Test
    void aNewMarkerAloneReadsNoDataAndOlderCodeThenRefusesTheStore() {
        Superblock before = rig.store.superblock();
        upgradeTo(new Migration.MarkerOnly());
        var dataReads = new AtomicInteger();
        rig.disk.observe((operation, path) -> {
            if (operation == FakeDisk.Operation.READ && path.endsWith("/data")) {
                dataReads.incrementAndGet();
            }
        });

        rig.open();

        assertThat(dataReads).hasValue(0);
        rig.reopen();
        assertThat(rig.store.superblock()).isEqualTo(before.withFormat(NEXT));
        assertWhole();
        upgradeTo(StoreFormat.CURRENT);
        assertRefusedUntouched();
    }

    @Test
    void aMarkerAdvancesOnlyThroughARegisteredMigration() {
        upgradeTo(new StoreFormat(NEXT, Map.of()));
        assertRefusedUntouched();
    }

    @Test
    void aMigrationRewritesFiles() {
        upgradeTo((Migration.Rewrite) MigrationTest::moveMap);
        rig.open();
        assertMigrated();
    }

    @Test
    void aPowerCutInAnyDiskCallLosesNothing() {
        var formatsAfterCut = new HashSet<Integer>();
        for (int seed = 0; seed < 4; seed++) {
            for (int call = 1; openIsCutAt(seed, call); call++) {
                rig.boot();
                try (ClosedStore closed = rig.blocking(() -> rig.stores.openClosed("volume", "replica"))) {
                    formatsAfterCut.add(closed.superblock().format());
                    assertThat(closed.snapshots()).hasSize(1);
                }
                rig.open();
                assertMigrated();
            }
        }
        assertThat(formatsAfterCut).containsOnly(Store.FORMAT, NEXT);
    }

    @Test
    void aMigrationThatChangesTheVolumeIsRefused() {
        assertRefused((store, staged) -> rewriteCheckpoint(store, staged, _ -> List.of(), same -> same));
    }

    @Test
    void aMigrationThatChangesOnlyASnapshotIsRefused() {
        assertRefused((store, staged) -> rewriteCheckpoint(
                store,
                staged,
                same -> same,
                catalog -> new SnapshotCatalog(
                        catalog.lastNumber(),
                        List.of(new SnapshotCatalog.Entry(
                                catalog.snapshots().getFirst().snapshot(), List.of())))));
    }

    @Test
    void aMigrationThatSpoilsAFileIsRefusedAndIsNoDamage() {
        assertRefused((store, staged) -> store.disk().create(staged.map()).close());
    }

    @Test
    void aMigrationMayNotReplaceTheSuperblock() {
        assertRefused(
                (store, staged) -> staged.superblock().create(store.superblock().read()));
    }

    /// It has a checkpoint with a snapshot, a record to replay, and an uncommitted one.
    private static StoreRig filled(long seed) {
        StoreRig rig = StoreRig.opened(seed);
        rig.write(0, 16);
        rig.append(new Change.Take(1, 0, StoreRig.BLOCKS * BLOCK_BYTES), 0);
        rig.write(4, 4);
        rig.checkpoint();
        rig.writeAndDrain(21, 1);
        rig.store.log().commit(rig.store.log().head());
        rig.writeAndDrain(2, 1);
        return rig;
    }

    /// Moves the volume's pages within the map, and wipes their old places. Neither file is of use without the other.
    private static void moveMap(StoreDirectory store, StoreDirectory staged) throws IOException {
        Checkpoint checkpoint = Checkpoint.decode(store.checkpoint().read());
        try (DiskFile from = store.disk().open(store.map());
                DiskFile to = store.disk().create(staged.map())) {
            var all = ByteBuffer.allocate((int) from.size());
            from.read(0, all.duplicate());
            to.write(0, all.duplicate());
            for (PageAddress page : checkpoint.pages()) {
                to.write(
                        (long) (page.location() + MOVED_PAGES) * PAGE_BYTES,
                        all.slice(page.location() * PAGE_BYTES, PAGE_BYTES));
                to.write((long) page.location() * PAGE_BYTES, ByteBuffer.allocate(PAGE_BYTES));
            }
        }
        rewriteCheckpoint(
                store,
                staged,
                pages -> pages.stream()
                        .map(page -> new PageAddress(page.index(), page.location() + MOVED_PAGES, page.checksum()))
                        .toList(),
                same -> same);
    }

    private static void rewriteCheckpoint(
            StoreDirectory store,
            StoreDirectory staged,
            UnaryOperator<List<PageAddress>> pages,
            UnaryOperator<SnapshotCatalog> catalog)
            throws IOException {
        Checkpoint old = Checkpoint.decode(store.checkpoint().read());
        staged.checkpoint()
                .create(new Checkpoint(
                                old.history(),
                                old.wal(),
                                pages.apply(old.pages()),
                                old.ranges(),
                                old.needs(),
                                old.rebuild(),
                                catalog.apply(old.catalog()))
                        .encode());
    }

    /// Returns false if the store had opened before that call.
    private boolean openIsCutAt(int seed, int call) {
        rig = filled(1000L * seed + call);
        upgradeTo((Migration.Rewrite) MigrationTest::moveMap);
        var callsLeft = new AtomicInteger(call);
        rig.disk.observe((_, _) -> {
            if (callsLeft.decrementAndGet() == 0) {
                rig.cutPower();
            }
        });
        try {
            rig.open();
            return false;
        } catch (StoreRig.Interrupted _) {
            return true;
        }
    }

    private void upgradeTo(Migration migration) {
        upgradeTo(new StoreFormat(NEXT, Map.of(Store.FORMAT, migration)));
    }

    private void upgradeTo(StoreFormat format) {
        rig.close();
        rig.settings = StoreRig.roomy(format);
        rig.boot();
    }

    private void assertMigrated() {
        var directory = new StoreDirectory(rig.mounted, StoreRig.DIRECTORY);
        assertThat(rig.store.superblock().format()).isEqualTo(NEXT);
        assertThat(rig.blocking(() -> Checkpoint.decode(directory.checkpoint().read()))
                        .pages())
                .as("moved exactly once")
                .singleElement()
                .matches(page -> page.location() / MOVED_PAGES == 1);
        assertThat(rig.blocking(directory::stagings)).isEmpty();
        assertWhole();
    }

    private void assertWhole() {
        rig.assertContent(4);
        rig.assertContent(5);
        assertThat(rig.readSnapshot(1)).isEqualTo(rig.expected(2));
    }

    private void assertRefused(Migration.Rewrite migration) {
        upgradeTo(migration);
        assertRefusedUntouched();
        assertThat(rig.mounted.openFiles()).isZero();
        rig.settings = StoreRig.roomy(StoreFormat.CURRENT);
        rig.reopen();
        assertWhole();
    }

    private void assertRefusedUntouched() {
        List<String> before = rig.image();
        assertThat(rig.refusal()).isEqualTo(StoreState.BLOCKED);
        assertThat(rig.image()).isEqualTo(before);
    }
}
