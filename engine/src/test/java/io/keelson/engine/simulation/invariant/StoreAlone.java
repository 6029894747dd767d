package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.simulation.fake.FakeLoop;
import io.keelson.engine.simulation.history.Cells.Span;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.format.StoreName;
import io.netty.buffer.ByteBufUtil;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/// A voter's store, opened by itself after a power cut.
record StoreAlone(SimulatedCluster cluster, String replica, FakeLoop loop, Store store) implements AutoCloseable {
    static StoreAlone open(SimulatedCluster cluster, Authority authority, String voter) {
        Authority.Member member = authority.member(voter).orElseThrow();
        Machine machine = cluster.machine(member.node());
        machine.cutPower();
        FakeLoop loop = cluster.newProcess();
        var stores = new DiskStores(
                machine.disk().mount(loop), loop, cluster.shape().node().store(), () -> {});
        var name = new StoreName(authority.clusterId(), authority.volumeId(), voter);
        Store store = await(
                cluster,
                done -> loop.offload(() -> stores.open(name, member.storeId()), done, failure -> {
                    throw new Violation("the store of " + voter + " does not open: " + failure);
                }));
        Violation.unless(store.rebuild().progress().isEmpty(), "the voter %s is incomplete", voter);
        return new StoreAlone(cluster, voter, loop, store);
    }

    @Override
    public void close() {
        loop.kill();
    }

    static int[] contentOf(SimulatedCluster cluster, Authority authority, String voter) {
        try (StoreAlone alone = open(cluster, authority, voter)) {
            return alone.content();
        }
    }

    /// The value of each cell.
    private int[] content() {
        byte[] bytes = await(
                cluster,
                done -> store.reads()
                        .read(
                                0,
                                cluster.shape().blocks(),
                                store.log().head().lsn(),
                                data -> done.accept(ByteBufUtil.getBytes(data.orElseThrow(
                                        () -> new Violation("a block of " + replica + " fails its checksum"))))));
        return cluster.cells().values(bytes, cluster.cells().all());
    }

    /// The value of each cell. That of a block which rot has destroyed is [Request#UNKNOWN].
    int[] content(Snapshot snapshot) {
        var values = new int[cluster.cells().all().end()];
        if (!read(snapshot, 0, cluster.shape().blocks(), values)) {
            Violation.unless(!cluster.rot().isEmpty(), "%s of %s fails a checksum", snapshot, replica);
            IntStream.range(0, cluster.shape().blocks())
                    .filter(block -> !read(snapshot, block, block + 1, values))
                    .mapToObj(block -> Span.ofBlocks(block, 1))
                    .forEach(span -> Arrays.fill(values, span.first(), span.end(), Request.UNKNOWN));
        }
        return values;
    }

    private boolean read(Snapshot snapshot, int firstBlock, int endBlock, int[] values) {
        return await(
                cluster,
                done -> store.views().readSnapshot(snapshot.number(), firstBlock, endBlock, found -> {
                    found.ifPresent(range -> store.geometry().writes(range).forEach(write -> {
                        Span span = Span.ofBlocks((int) write.firstBlock(), write.blockCount());
                        int[] held = cluster.cells().values(ByteBufUtil.getBytes(write.data()), span);
                        System.arraycopy(held, 0, values, span.first(), held.length);
                    }));
                    done.accept(found.isPresent());
                }));
    }

    private static <T> T await(SimulatedCluster cluster, Consumer<Consumer<T>> start) {
        var results = new ArrayList<T>();
        start.accept(results::add);
        cluster.scheduler().runUntil(Duration.ofMinutes(1), () -> !results.isEmpty());
        return results.getFirst();
    }
}
