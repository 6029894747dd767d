package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.store.StoreRig.BLOCKS;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.block.Change;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.simulation.fake.FakeDisk.Operation;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.format.StoreFormat;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Runs a seeded workload once for each of its writes and syncs, and stops the machine in the middle of that one.
class PowerCutTest {
    private static final int STEPS = 60;

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("keelson.storeSeeds", 6));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void whatWasDurableSurvivesAPowerCutAtEveryWriteAndSync(long seed) {
        stopInEachCall(seed, false);
    }

    /// The store is opened again over the same page cache, and only the last power cut shows what the disk has.
    @ParameterizedTest
    @MethodSource("seeds")
    void whatWasDurableSurvivesAnErrorInEveryWriteAndSync(long seed) {
        stopInEachCall(seed, true);
    }

    private static void stopInEachCall(long seed, boolean byErrors) {
        int cutAt = 1;
        while (new Trial(seed, cutAt, byErrors).wasInterrupted()) {
            cutAt++;
        }
        assertThat(cutAt).as("places where the power was cut").isGreaterThan(STEPS);
    }

    private static final class Trial {
        private final StoreRig rig;
        private final RandomGenerator random;
        private final String name;
        private final boolean byErrors;
        private int operationsLeft;
        private int interruptions;
        private boolean created;
        private long committedLsn;

        Trial(long seed, int cutAt, boolean byErrors) {
            this.byErrors = byErrors;
            int chunkBlocks = seed % 2 == 0 ? 2 : 4;
            long checkpointBytes = (8 + 16 * (seed % 3)) * BLOCK_BYTES;
            rig = new StoreRig(
                    seed,
                    new StoreSettings(
                            StoreFormat.CURRENT,
                            chunkBlocks,
                            12 * BLOCK_BYTES,
                            2,
                            2 * BLOCK_BYTES,
                            checkpointBytes,
                            24 * BLOCK_BYTES,
                            3,
                            Duration.ofMillis(2),
                            Duration.ofMillis(200)));
            random = rig.scheduler.random();
            name = "seed " + seed + ", stopped at disk operation " + cutAt;
            operationsLeft = cutAt;
            rig.disk.observe((operation, _) -> {
                if (operation != Operation.READ && --operationsLeft == 0) {
                    interrupt();
                }
            });
        }

        /// The next cuts come soon, so that they hit recovery. A mere kill leaves unsynced data for them to lose.
        private void interrupt() throws IOException {
            interruptions++;
            operationsLeft = interruptions < 4 ? random.nextInt(1, 60) : -1;
            if (byErrors) {
                FakeLoop process = rig.loop;
                rig.scheduler.after(0, process::kill);
                throw new IOException("injected I/O error");
            } else if (random.nextInt(4) == 0) {
                rig.loop.kill();
            } else {
                rig.cutPower();
            }
        }

        boolean wasInterrupted() {
            try {
                live(STEPS);
                operationsLeft = -1;
                if (byErrors) {
                    rig.scheduler.runFor(Duration.ofNanos(1));
                    if (!rig.loop.alive()) {
                        live(0);
                    }
                    committedLsn = rig.log.size();
                    rig.checkpoint();
                }
                rig.cutPower();
                live(0);
                rig.close();
                assertThat(rig.loop.allocator().live()).as("buffers in use").isZero();
                assertThat(rig.mounted.openFiles()).as("open files").isZero();
            } catch (AssertionError | RuntimeException failure) {
                throw new AssertionError(name + ": " + failure.getMessage(), failure);
            }
            return interruptions > 0;
        }

        private void live(int steps) {
            while (true) {
                try {
                    recover();
                    IntStream.range(0, interruptions == 0 ? steps : steps / 6).forEach(_ -> step());
                    return;
                } catch (StoreRig.Interrupted _) {
                    assertThat(byErrors || rig.failures.isEmpty())
                            .as("no failure in %s", rig.failures)
                            .isTrue();
                }
            }
        }

        private void recover() {
            rig.boot();
            if (!created) {
                rig.create();
                created = true;
            }
            rig.open();
            long head = rig.store.log().head().lsn();
            assertThat(head).as("head").isBetween(rig.promisedLsn, (long) rig.log.size());
            assertThat(rig.store.log().settledLsn()).as("settled").isLessThanOrEqualTo(committedLsn);
            rig.log.subList((int) head, rig.log.size()).clear();
            rig.promisedLsn = head;
            committedLsn = Math.min(committedLsn, head);
            rig.epoch++;
            rig.assertContent(head);
            rig.assertContent(rig.store.log().settledLsn());
            assertRetainedRecords();
        }

        private void assertRetainedRecords() {
            long lsn = 0;
            while ((lsn = Math.max(lsn, rig.store.log().retainedAfterLsn())) < rig.log.size()) {
                long after = lsn;
                lsn = rig.<Long>awaitValue(done -> rig.store
                        .log()
                        .readRecords(after, rig.log.size(), 8 * BLOCK_BYTES, records -> {
                            assertThat(records.getFirst().lsn()).isEqualTo(after + 1);
                            records.forEach(this::assertRecord);
                            done.accept(records.getLast().lsn());
                        }));
            }
        }

        private void assertRecord(WalRecord record) {
            Change change = record.change();
            int value = change instanceof Change.Write write
                    ? StoreRig.values(write.data(), write.firstBlock(), write.blockCount())[0]
                    : Cells.ZEROS;
            assertThat(new StoreRig.Logged(
                            record.position().epoch(), (int) change.firstBlock(), change.blockCount(), value))
                    .isEqualTo(rig.log.get((int) record.lsn() - 1));
        }

        private void step() {
            int chunk = rig.settings.chunkBlocks();
            int first = random.nextInt(BLOCKS - 2 * chunk);
            switch (random.nextInt(16)) {
                case 0, 1, 2, 3, 4 -> rig.write(first, random.nextInt(1, 4));
                case 5, 6, 7 -> rig.write(first / chunk * chunk, random.nextInt(1, 3) * chunk);
                case 8 -> rig.zero(first, random.nextInt(1, BLOCKS - first));
                case 9, 10, 11 -> commit();
                case 12 -> cutTail();
                case 13 -> rig.store.log().checkpoint(rig.store.log().committedLsn(), _ -> {});
                case 14 ->
                    rig.store
                            .log()
                            .retain(
                                    random.nextBoolean()
                                            ? RecoveryPoints.NONE
                                            : new RecoveryPoints(Map.of(
                                                    "other", rig.store.log().committedLsn())));
                default ->
                    rig.assertContent(
                            random.nextBoolean()
                                    ? rig.log.size()
                                    : rig.store.log().committedLsn());
            }
            rig.runUntil(
                    Duration.ofNanos(random.nextInt(30) == 0 ? 700_000_000 : random.nextLong(1_000_000)), () -> false);
        }

        private void commit() {
            long lsn = random.nextLong(rig.store.log().committedLsn(), rig.log.size() + 1);
            committedLsn = Math.max(committedLsn, lsn);
            rig.store.log().commit(rig.store.log().history().positionAt(lsn));
        }

        private void cutTail() {
            long lsn = random.nextLong(committedLsn, rig.log.size() + 1);
            rig.await(rig.store.log()::whenDrained);
            rig.promisedLsn = lsn;
            rig.await(done -> rig.store.log().cutAfter(lsn, done));
            rig.log.subList((int) lsn, rig.log.size()).clear();
            rig.epoch++;
        }
    }
}
