package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static io.keelson.engine.store.StoreRig.BLOCKS;
import static io.keelson.engine.store.StoreRig.DIRECTORY;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Position;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.store.extent.ChunkMap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// Snapshots in one store: what they hold, share and cost (S1, S3).
class SnapshotsTest {
    private static final int CHUNK_BYTES = 4 * BLOCK_BYTES;
    private static final int SEEDS = 150;

    /// The number of each snapshot by the LSN that took it, and the LSN that dropped it by its number.
    private final TreeMap<Integer, Long> taken = new TreeMap<>();

    private final Map<Long, Integer> dropped = new HashMap<>();
    private StoreRig rig = StoreRig.opened(1);

    @Test
    void aSnapshotHoldsWhatCameBeforeItsRecordWhetherReplayedOrCheckpointed() {
        rig.write(0, 24);
        rig.zero(5, 9);
        take(1);
        rig.write(1, 2);
        rig.write(8, 8);
        take(2);
        rig.zero(0, BLOCKS);
        apply();
        assertSnapshots(1, 2);

        rig.reopen();
        assertSnapshots(1, 2);
        rig.checkpoint();
        rig.reopen();
        assertSnapshots(1, 2);
        assertThat(rig.store.views().snapshots().getLast()).isEqualTo(new Snapshot(2, new Position(1, 6), 2000, 2));
    }

    @Test
    void droppingASnapshotFreesWhatItSaidInAnyOrder() {
        rig.write(0, BLOCKS);
        take(1);
        rig.write(0, 1);
        take(2);
        rig.write(0, 1);
        rig.write(8, 1);
        take(3);
        rig.write(16, 1);
        rest();
        assertThat(rig.store.views().snapshotBytes()).isEqualTo(4 * CHUNK_BYTES);

        var freedChunks = new ArrayList<Long>();
        for (long number : List.of(2, 3, 1)) {
            long promised = rig.store.views().exclusiveBytes(number);
            long before = usedBytes();
            rig.append(new Change.Drop(number), 0);
            rest();
            assertThat(before - usedBytes()).isEqualTo(promised);
            freedChunks.add(promised / CHUNK_BYTES);
        }

        assertThat(freedChunks).containsExactly(1L, 0L, 3L);
        rig.reopen();
        assertThat(rig.store.views().lastNumber())
                .as("a number is never taken twice")
                .isEqualTo(3);
    }

    @Test
    void aCheckpointWritesNoMoreOfTheMapForManySnapshotsAndTheyShareItAfterARestart() {
        rig.write(0, BLOCKS);
        LongStream.rangeClosed(1, 250).forEach(this::take);
        rest();
        rig.reopen();
        var mapWrites = new ArrayList<String>();
        rig.disk.observe((operation, path) -> {
            if (operation == FakeDisk.Operation.WRITE && path.endsWith("/map")) {
                mapWrites.add(path);
            }
        });

        rig.write(3, 1);
        rest();

        assertThat(mapWrites).hasSize(1);
        assertThat(usedBytes()).isEqualTo(BLOCKS * BLOCK_BYTES + CHUNK_BYTES);
        assertThat(rig.store.extent.snapshots.maps().stream()
                        .flatMap(map -> map.images().values().stream())
                        .distinct())
                .hasSize(1);
    }

    @Test
    void aWriteIsChargedForTheChunkThatItCopiesFromTheMomentThatASnapshotIsAppended() {
        rig.write(0, BLOCKS);
        rest();
        assertThat(chargeFor(0)).isEqualTo(BLOCK_BYTES);

        take(1);
        assertThat(chargeFor(4)).as("before the snapshot is applied").isEqualTo(CHUNK_BYTES);
        rest();
        assertThat(chargeFor(8)).as("after it").isEqualTo(CHUNK_BYTES);
        assertThat(chargeFor(5)).as("in a chunk that is copied already").isEqualTo(BLOCK_BYTES);
    }

    @Test
    void aSnapshotOfManyMapPagesComesBackWhole() {
        int pages = 400;
        long blocksPerPage = ChunkMap.PAGE_CHUNKS * 4L;
        ByteBuf block = Unpooled.wrappedBuffer(new byte[BLOCK_BYTES]);
        LongStream.range(0, pages).forEach(page -> rig.append(Change.Write.of(page * blocksPerPage, block), 0));
        take(1);
        rig.append(new Change.Zero(0, Integer.MAX_VALUE), 0);
        rest();

        rig.reopen();

        assertThat(rig.store.views().dataBytes()).isZero();
        assertThat(rig.store.views().exclusiveBytes(1)).isEqualTo((long) pages * BLOCK_BYTES);
        assertThat(rig.<Long>awaitValue(done -> rig.store
                        .views()
                        .readSnapshot(
                                1,
                                0,
                                4,
                                range -> done.accept(range.orElseThrow().nextBlock()))))
                .as("a reader skips the hole")
                .isEqualTo(blocksPerPage);
    }

    @Test
    void snapshotsAndTheirSizesSurviveAPowerCutInAnyDiskCall() {
        for (int seed = 0; seed < SEEDS; seed++) {
            rig = StoreRig.opened(seed);
            RandomGenerator random = rig.scheduler.random();
            var callsLeft = new AtomicInteger(random.nextInt(300));
            rig.disk.observe((_, _) -> {
                if (callsLeft.decrementAndGet() == 0) {
                    rig.cutPower();
                }
            });
            try {
                IntStream.range(0, 80).forEach(_ -> step(random));
            } catch (StoreRig.Interrupted _) {
                // As planned.
            }
            callsLeft.set(-1);
            rig.reopen();
            rig.log.subList((int) rig.store.log().head().lsn(), rig.log.size()).clear();
            apply();

            assertSnapshots(taken.headMap(rig.log.size(), true).values().stream()
                    .filter(number -> dropped.getOrDefault(number, Integer.MAX_VALUE) > rig.log.size())
                    .mapToLong(number -> number)
                    .toArray());
            List<Long> counted = sizes();
            rig.checkpoint();
            rig.reopen();
            assertThat(sizes()).as("counted anew, seed %d", seed).isEqualTo(counted);
            taken.clear();
            dropped.clear();
        }
    }

    private void step(RandomGenerator random) {
        int first = random.nextInt(BLOCKS - 8);
        switch (random.nextInt(12)) {
            case 0, 1 -> take(taken.size() + 1L);
            case 2 -> {
                long number = random.nextInt(taken.size() + 1);
                rig.append(new Change.Drop(number), 0);
                dropped.putIfAbsent(number, rig.log.size());
            }
            case 3 -> rig.checkpoint();
            case 4, 5 -> apply();
            case 6 -> rig.zero(first, random.nextInt(1, 8));
            case 7 -> rig.write(first / 4 * 4, 4);
            default -> rig.write(first, random.nextInt(1, 4));
        }
    }

    private void take(long number) {
        rig.append(new Change.Take(number, 1000 * number, number), 0);
        taken.put(rig.log.size(), number);
    }

    private void apply() {
        rig.await(rig.store.log()::whenDrained);
        rig.store.log().commit(rig.store.log().head());
        rig.await(done -> rig.store.log().whenApplied(rig.log.size(), done));
    }

    private long chargeFor(int block) {
        long before = rig.store.space().spareBytes();
        rig.write(block, 1);
        return before - rig.store.space().spareBytes();
    }

    private void rest() {
        rig.checkpoint();
        rig.scheduler.runFor(Duration.ofSeconds(10));
    }

    private long usedBytes() {
        return rig.disk.usedBytes(DIRECTORY + "/data");
    }

    private List<Long> sizes() {
        StoreViews views = rig.store.views();
        return Stream.concat(
                        views.snapshots().stream().map(snapshot -> views.exclusiveBytes(snapshot.number())),
                        Stream.of(views.snapshotBytes()))
                .toList();
    }

    private void assertSnapshots(long... numbers) {
        List<Snapshot> held = rig.store.views().snapshots();
        assertThat(held.stream().mapToLong(Snapshot::number).toArray()).isEqualTo(numbers);
        for (Snapshot snapshot : held) {
            assertThat(rig.readSnapshot(snapshot.number()))
                    .as("%s", snapshot)
                    .isEqualTo(rig.expected(snapshot.position().lsn()));
        }
        rig.assertContent(rig.log.size());
    }
}
