package io.keelson.agent.simulation.invariant;

import io.keelson.agent.simulation.cluster.Machine;
import io.keelson.agent.simulation.cluster.SimulatedCluster;
import io.keelson.agent.simulation.cluster.Violation;
import io.keelson.agent.simulation.fake.FakeLoop;
import io.keelson.agent.simulation.history.Cells;
import io.keelson.agent.simulation.history.Cells.Span;
import io.keelson.agent.simulation.history.Request;
import io.keelson.agent.store.DiskStores;
import io.keelson.agent.store.StoreName;
import io.keelson.authority.Authority;
import io.netty.buffer.ByteBufUtil;
import java.time.Duration;
import java.util.ArrayList;

/// Each voter's store, opened alone after a power cut, holds what the volume's last read returned.
record EveryReplicaHoldsTheHistory(SimulatedCluster cluster) implements Invariant {
    @Override
    public void checkAtEnd(Request lastRead) {
        Authority authority = cluster.api().authority();

        Span all = cluster.cells().all();
        for (String voter : authority.voters()) {
            int[] held = cluster.cells().values(contentOf(authority, voter), all);
            for (int cell = 0; cell < held.length; cell++) {
                Violation.unless(
                        held[cell] == lastRead.value(cell),
                        "%s holds %d in block %d, where the volume has %d",
                        voter,
                        held[cell],
                        cell / Cells.PER_BLOCK,
                        lastRead.value(cell));
            }
        }
    }

    private byte[] contentOf(Authority authority, String voter) {
        Machine machine = cluster.machineOf(voter);
        machine.cutPower();
        FakeLoop loop = cluster.newProcess();
        var stores = new DiskStores(
                machine.disk().mount(loop), loop, cluster.shape().node().store(), () -> {});
        var name = new StoreName(authority.clusterId(), authority.volumeId(), voter);
        var content = new ArrayList<byte[]>();
        loop.offload(
                () -> stores.open(name, authority.member(voter).orElseThrow().storeId()),
                store -> {
                    Violation.unless(store.rebuildProgress().isEmpty(), "the voter %s is incomplete", voter);
                    store.read(
                            0,
                            cluster.shape().blocks(),
                            store.head().lsn(),
                            data -> content.add(ByteBufUtil.getBytes(data.orElseThrow(
                                    () -> new Violation("a block of " + voter + " fails its checksum")))));
                },
                failure -> {
                    throw new Violation("the store of " + voter + " does not open: " + failure);
                });
        cluster.scheduler().runUntil(Duration.ofMinutes(1), () -> !content.isEmpty());

        return content.getFirst();
    }
}
