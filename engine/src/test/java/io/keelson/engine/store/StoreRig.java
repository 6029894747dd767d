package io.keelson.engine.store;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Position;
import io.keelson.authority.StoreState;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.host.Loop;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.fake.Latency;
import io.keelson.engine.simulation.fake.MountedDisk;
import io.keelson.engine.simulation.fake.Scheduler;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.StoreFormat;
import io.keelson.engine.store.format.StoreName;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/// One store on a fake disk, beside a model of what its log should hold.
final class StoreRig {
    static final int BLOCKS = 32;
    static final StoreName NAME = new StoreName("cluster", "volume", "replica");
    static final String STORE_ID = "store";
    static final String DIRECTORY = "stores/replica_volume";
    static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final Cells CELLS = new Cells(BLOCKS, new SplittableRandom(0));

    /// A record of the model. Its index in the log is its LSN less one.
    record Logged(long epoch, int firstBlock, int count, int value) {}

    final Scheduler scheduler;
    final FakeDisk disk;
    final List<Logged> log = new ArrayList<>();
    final List<IOException> failures = new ArrayList<>();
    StoreSettings settings;
    FakeLoop loop;
    MountedDisk mounted;
    DiskStores stores;
    Store store;
    long epoch = 1;
    /// The store has said that the log is durable this far.
    long promisedLsn;

    private int lastValue;

    StoreRig(long seed, StoreSettings settings) {
        this.scheduler = new Scheduler(seed);
        this.disk = new FakeDisk(scheduler);
        this.settings = settings;
    }

    /// Chunks of 4 blocks, segments of 16, and no checkpoint until the store is idle or asked for one.
    static StoreSettings roomy(StoreFormat format) {
        return new StoreSettings(
                format,
                4,
                16 * BLOCK_BYTES,
                2,
                4 * BLOCK_BYTES,
                1 << 30,
                1 << 30,
                4,
                Duration.ofMillis(20),
                Duration.ofSeconds(2));
    }

    static StoreRig opened(long seed) {
        var rig = new StoreRig(seed, roomy(StoreFormat.CURRENT));
        rig.boot();
        rig.create();
        rig.open();
        return rig;
    }

    /// Starts a new process. An earlier one lives on unless it was killed.
    void boot() {
        loop = new FakeLoop(scheduler, Latency.upTo(Duration.ofNanos(300_000)).sometimes(20, Duration.ofMillis(5)));
        loop.interleaveOneIn(8);
        mounted = disk.mount(loop);
        stores = new DiskStores(mounted, loop, settings, () -> {});
        blocking(stores::start);
    }

    void create() {
        long salt = scheduler.random().nextLong();
        blocking(() -> {
            stores.create(NAME, STORE_ID, salt, "authority");
            return true;
        });
    }

    void open() {
        start(blocking(() -> stores.open(NAME, STORE_ID)));
    }

    void start(Store opened) {
        store = opened;
        opened.start(() -> promisedLsn = Math.max(promisedLsn, opened.log().durableLsn()), failures::add);
    }

    /// The state that a failure to open leaves the store in.
    StoreState refusal() {
        return StoreException.stateAfter(awaitValue(done -> loop.offload(
                () -> stores.open(NAME, STORE_ID),
                _ -> {
                    throw new AssertionError("the store opened");
                },
                done)));
    }

    void cutPower() {
        loop.kill();
        disk.cutPower();
    }

    void reopen() {
        cutPower();
        boot();
        open();
    }

    void close() {
        await(store::close);
    }

    void write(int firstBlock, int count) {
        ByteBuf data = loop.allocator().directBuffer(count * BLOCK_BYTES);
        CELLS.fill(data, Span.ofBlocks(firstBlock, count), ++lastValue);
        append(Change.Write.of(firstBlock, data), lastValue);
        data.release();
    }

    void zero(int firstBlock, int count) {
        append(new Change.Zero(firstBlock, count), Cells.ZEROS);
    }

    void append(Change change, int value) {
        log.add(new Logged(epoch, (int) change.firstBlock(), change.blockCount(), value));
        store.log().append(new WalRecord(new Position(epoch, log.size()), change));
    }

    /// Writes one group of one record.
    void writeAndDrain(int firstBlock, int count) {
        write(firstBlock, count);
        await(store.log()::whenDrained);
    }

    /// Commits and checkpoints the whole log.
    Position checkpoint() {
        await(store.log()::whenDrained);
        store.log().commit(store.log().head());
        return awaitValue(done -> store.log().checkpoint(store.log().head().lsn(), done));
    }

    /// The value of each cell, or nothing if the store refuses to serve the blocks.
    Optional<int[]> read(int firstBlock, int count, long upToLsn) {
        return awaitValue(done -> store.reads()
                .read(
                        firstBlock,
                        count,
                        upToLsn,
                        data -> done.accept(data.map(bytes -> values(bytes, firstBlock, count)))));
    }

    int[] readSnapshot(long number) {
        return awaitValue(done -> store.views().readSnapshot(number, 0, BLOCKS, range -> {
            var cells = new int[BLOCKS * Cells.PER_BLOCK];
            for (Change.Write write : settings.geometry().writes(range.orElseThrow())) {
                int[] values = values(write.data(), write.firstBlock(), write.blockCount());
                System.arraycopy(values, 0, cells, (int) write.firstBlock() * Cells.PER_BLOCK, values.length);
            }
            done.accept(cells);
        }));
    }

    static int[] values(ByteBuf data, long firstBlock, int count) {
        return CELLS.values(ByteBufUtil.getBytes(data), Span.ofBlocks((int) firstBlock, count));
    }

    int[] expected(long upToLsn) {
        var values = new int[CELLS.all().end()];
        for (Logged record : log.subList(0, (int) upToLsn)) {
            Span span = Span.ofBlocks(record.firstBlock, record.count);
            Arrays.fill(values, span.first(), span.end(), record.value);
        }
        return values;
    }

    void assertContent(long upToLsn) {
        assertThat(read(0, BLOCKS, upToLsn)).as("content at LSN %d", upToLsn).hasValue(expected(upToLsn));
    }

    /// The name and a hash of each file that holds anything.
    List<String> image() {
        return disk.files(DIRECTORY).stream()
                .filter(path -> disk.content(path).length > 0)
                .map(path -> path + " " + Arrays.hashCode(disk.content(path)))
                .toList();
    }

    List<String> segments() {
        return disk.files(DIRECTORY + "/wal");
    }

    <T> T blocking(Loop.DiskWork<T> work) {
        return awaitValue(done -> loop.offload(work, done, failure -> {
            throw new UncheckedIOException(failure);
        }));
    }

    void await(Consumer<Runnable> start) {
        awaitValue(done -> start.accept(() -> done.accept(true)));
    }

    /// @throws Interrupted if the process dies first
    <T> T awaitValue(Consumer<Consumer<T>> start) {
        var results = new ArrayList<T>();
        start.accept(results::add);
        assertThat(runUntil(PATIENCE, () -> !results.isEmpty()))
                .as("the store answers; failures: %s", failures)
                .isTrue();
        return results.getFirst();
    }

    boolean runUntil(Duration limit, BooleanSupplier condition) {
        boolean met = scheduler.runUntil(limit, () -> !loop.alive() || condition.getAsBoolean());
        if (!loop.alive()) {
            throw new Interrupted();
        }
        return met;
    }

    static final class Interrupted extends RuntimeException {}
}
