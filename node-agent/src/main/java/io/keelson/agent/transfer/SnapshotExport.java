package io.keelson.agent.transfer;

import io.keelson.authority.Lineage;
import io.keelson.authority.Transfers;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.replica.Replica;
import io.keelson.engine.replica.SnapshotReads;
import io.keelson.engine.store.Store;
import io.keelson.transfer.Frame;
import io.keelson.transfer.ImageSegment;
import io.keelson.transfer.UncommittedTail;
import java.util.List;
import java.util.Optional;

/// Reads the snapshot that the volume's authority grants a transfer, from any replica that has it.
record SnapshotExport(List<Replica> replicas, Lineage.Snapshot entry, Geometry geometry, TransferSession session)
        implements TransferSession.Export {
    static void begin(Grant grant, List<Replica> replicas, TransferSession session) {
        Optional<Lineage.Snapshot> granted = replicas.stream()
                .map(replica -> replica.authority().lineage())
                .flatMap(lineage -> Transfers.grantedTo(grant.transfer(), lineage).stream())
                .findFirst();
        Optional<Store> holder = granted.flatMap(entry -> SnapshotReads.holderOf(entry, replicas));
        if (holder.isEmpty()) {
            session.refuse("it does not have the snapshot yet", false);
            return;
        }
        Lineage.Snapshot entry = granted.orElseThrow();
        Store store = holder.get();
        session.begin(new SnapshotExport(replicas, entry, store.geometry(), session))
                .send(new Frame.Opened(
                        store.views().snapshot(entry.number()).orElseThrow().position(),
                        entry.sizeBytes(),
                        store.views().dataBytes(entry.number()),
                        UncommittedTail.NONE));
    }

    @Override
    public void read(long firstBlock, TransferSession.Answer answer) {
        SnapshotReads.read(
                replicas,
                entry,
                firstBlock,
                firstBlock + ImageSegment.BLOCKS,
                range -> answer.send(firstBlock, range, geometry),
                reason -> session.refuse(reason, false));
    }

    @Override
    public void end() {}
}
