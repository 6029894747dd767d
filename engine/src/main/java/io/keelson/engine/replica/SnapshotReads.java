package io.keelson.engine.replica;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Message;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;

/// Answers those whom a volume's authority lets read one of its snapshots.
///
/// A snapshot is the same on every replica that has it, so any of them may answer, whatever the epoch. Each request
/// stands alone: nothing is kept for a reader, and none has to say goodbye.
public final class SnapshotReads {
    private SnapshotReads() {}

    /// @param back to the sender, as TLS proved it
    /// @param replicas the volume's, on this node
    public static void answer(Authority authority, Collection<Replica> replicas, Channel back, Message.ReadRange read) {
        Channel reader = back.redirect(back.node(), read.reader());
        Consumer<String> refuse = reason -> reader.send(new Message.RangeRefused(read.id(), reason));
        Lineage lineage = authority.lineage();
        Optional<Lineage.Snapshot> granted = lineage.grantTo(read.reader())
                .filter(grant ->
                        grant.snapshot() == read.snapshot() && grant.nodes().contains(back.node()))
                .flatMap(grant -> lineage.numbered(grant.snapshot()));
        if (granted.isEmpty()) {
            refuse.accept("it knows of no grant of that snapshot to this node");
            return;
        }
        Consumer<SnapshotRange> send = range -> reader.send(new Message.RangeData(read.id(), range));
        read(replicas, granted.get(), read.firstBlock(), read.endBlock(), send, refuse);
    }

    /// For a reader whose grant has been checked. `send` is lent the range.
    public static void read(
            Collection<Replica> replicas,
            Lineage.Snapshot entry,
            long firstBlock,
            long endBlock,
            Consumer<SnapshotRange> send,
            Consumer<String> refuse) {
        // The reader goes on to the next replica, and so comes to the primary if all have some damage in the range.
        Runnable damaged = () -> {
            refuse.accept("a block fails its checksum");
            replicas.stream()
                    .flatMap(replica -> replica.leader().stream())
                    .forEach(leader -> leader.repairer().repairSnapshot(entry.number(), firstBlock, endBlock));
        };
        Consumer<Optional<SnapshotRange>> done = range -> range.ifPresentOrElse(send, damaged);
        holderOf(entry, replicas)
                .ifPresentOrElse(
                        store -> store.views().readSnapshot(entry.number(), firstBlock, endBlock, done),
                        () -> refuse.accept("it does not have the snapshot yet"));
    }

    public static Optional<Store> holderOf(Lineage.Snapshot entry, Collection<Replica> replicas) {
        return replicas.stream()
                .flatMap(replica -> replica.openStore().stream())
                .filter(store -> holds(store, entry))
                .findFirst();
    }

    /// The time tells it from a snapshot of the same number in a history that a salvage gave up.
    private static boolean holds(Store store, Lineage.Snapshot entry) {
        return store.views()
                .snapshot(entry.number())
                .filter(snapshot -> snapshot.takenMillis() == entry.timeMillis())
                .isPresent();
    }
}
