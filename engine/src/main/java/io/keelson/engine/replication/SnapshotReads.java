package io.keelson.engine.replication;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Outbox;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;

/// Answers those whom a volume's authority lets read one of its snapshots.
///
/// A snapshot is the same on every replica that has it, so any of them may answer, whatever the epoch. Each request
/// stands alone: nothing is kept for a reader, and none has to say goodbye.
public final class SnapshotReads {
    private SnapshotReads() {}

    /// @param node the sender, as TLS proved it
    /// @param replicas the volume's, on this node
    public static void answer(
            NodeServices services,
            Authority authority,
            Collection<Replica> replicas,
            String node,
            Envelope envelope,
            Message.ReadRange read) {
        Consumer<String> refuse = reason -> refuse(services.outbox(), node, envelope, read, reason);
        Lineage lineage = authority.lineage();
        Optional<Lineage.Snapshot> granted = lineage.grantTo(read.reader())
                .filter(grant ->
                        grant.snapshot() == read.snapshot() && grant.nodes().contains(node))
                .flatMap(grant -> lineage.numbered(grant.snapshot()));
        if (granted.isEmpty()) {
            refuse.accept("it knows of no grant of that snapshot to this node");
            return;
        }
        Consumer<SnapshotRange> send =
                range -> services.outbox().send(node, reply(envelope, read, new Message.RangeData(read.id(), range)));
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
                    .flatMap(replica -> replica.integrity().stream())
                    .forEach(integrity -> integrity.repairSnapshot(entry.number(), firstBlock, endBlock));
        };
        holderOf(entry, replicas)
                .ifPresentOrElse(
                        store -> store.readSnapshot(
                                entry.number(), firstBlock, endBlock, range -> range.ifPresentOrElse(send, damaged)),
                        () -> refuse.accept("it does not have the snapshot yet"));
    }

    public static Optional<Store> holderOf(Lineage.Snapshot entry, Collection<Replica> replicas) {
        return replicas.stream()
                .flatMap(replica -> replica.openStore().stream())
                .filter(store -> holds(store, entry))
                .findFirst();
    }

    public static void refuse(Outbox outbox, String node, Envelope envelope, Message.ReadRange read, String reason) {
        outbox.send(node, reply(envelope, read, new Message.RangeRefused(read.id(), reason)));
    }

    /// The time tells it from a snapshot of the same number in a history that a salvage gave up.
    private static boolean holds(Store store, Lineage.Snapshot entry) {
        return store.snapshots()
                .numbered(entry.number())
                .filter(snapshot -> snapshot.takenMillis() == entry.timeMillis())
                .isPresent();
    }

    private static Envelope reply(Envelope envelope, Message.ReadRange read, Message.FromSource answer) {
        return envelope.reply(answer).withVolume(read.reader());
    }
}
