package io.keelson.engine.simulation.invariant;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Notice;
import io.keelson.authority.Position;
import io.keelson.authority.Reason;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.simulation.cluster.Causes;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Violation;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.simulation.history.Request;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Each voter's store, opened alone, holds the snapshots that the authority lists and no other. Each has exactly what
/// the log held at its record, and shares every chunk that no record touched (S1, S3, R13). A volume that was filled
/// from one holds the same, from its first read on (S6).
final class EveryReplicaHoldsEachSnapshot implements Invariant {
    private final SimulatedCluster cluster;
    private final SeenRecords records;

    /// What each snapshot must hold: what the records say, and beyond that what the first replica had.
    private final Map<Position, int[]> expected = new HashMap<>();

    private boolean salvaged;

    EveryReplicaHoldsEachSnapshot(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.records = new SeenRecords(cluster.cells());
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        salvaged |= Causes.includeAny(events, Reason.SALVAGED);
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        switch (frame.message()) {
            case Message.WalData data -> records.add(data.records());
            case Message.SessionData.Wal data -> records.add(data.records());
            default -> {}
        }
    }

    @Override
    public void checkAtEnd(Request lastRead) {
        Authority authority = cluster.api().authority();
        if (authority.lineage().lastNumber() > 0) {
            var lists = new HashSet<List<Snapshot>>();
            for (String voter : authority.voters()) {
                try (StoreAlone alone = StoreAlone.open(cluster, authority, voter)) {
                    lists.add(alone.store().views().snapshots());
                    check(alone, authority.lineage());
                }
            }
            Violation.unless(lists.size() == 1, "the voters hold different snapshots: %s", lists);
        }
        cluster.copy().authority().ifPresent(this::checkCopy);
    }

    private void check(StoreAlone alone, Lineage lineage) {
        List<Snapshot> held = alone.store().views().snapshots();
        List<List<Long>> found = held.stream()
                .map(snapshot -> List.of(snapshot.number(), snapshot.takenMillis(), snapshot.sizeBytes()))
                .toList();
        List<List<Long>> listed = lineage.snapshots().stream()
                .map(entry -> List.of(entry.number(), entry.timeMillis(), entry.sizeBytes()))
                .toList();
        Violation.unless(
                salvaged ? listed.containsAll(found) : listed.equals(found),
                "%s holds the snapshots %s, and the authority lists %s",
                alone.replica(),
                found,
                listed);
        for (Snapshot snapshot : held) {
            int[] content = alone.content(snapshot);
            compare(alone.replica() + " in snapshot " + snapshot.number(), content, expectedAt(snapshot.position()));
            Violation.unless(
                    Arrays.stream(content)
                            .skip(snapshot.sizeBytes() / BLOCK_BYTES * Cells.PER_BLOCK)
                            .allMatch(value -> value == Cells.ZEROS),
                    "%s has data past its size",
                    snapshot);
        }
        checkSharing(alone, held);
    }

    private void checkSharing(StoreAlone alone, List<Snapshot> held) {
        int chunkBlocks = alone.store().superblock().chunkBlocks();
        long mostChunks = 0;
        for (int index = 0; index < held.size(); index++) {
            Position next = index + 1 < held.size()
                    ? held.get(index + 1).position()
                    : alone.store().log().head();
            mostChunks += records.chunksTouched(held.get(index).position(), next, chunkBlocks)
                    .orElse(cluster.shape().blocks() / chunkBlocks);
        }
        long bytes = alone.store().views().snapshotBytes();
        Violation.unless(
                bytes <= mostChunks * chunkBlocks * BLOCK_BYTES,
                "the snapshots of %s take %d bytes, though only %d chunks changed between them",
                alone.replica(),
                bytes,
                mostChunks);
    }

    private void checkCopy(Authority copy) {
        int[] content = expectedAt(records.positionOf(cluster.copy().source()).orElse(null));
        cluster.copy().reads().forEach(read -> compare("a read of the copy", read, content));
        copy.voters().forEach(voter -> compare(voter, StoreAlone.contentOf(cluster, copy, voter), content));
    }

    private int[] expectedAt(@Nullable Position position) {
        return expected.computeIfAbsent(position, records::contentAt);
    }

    private static void compare(String holder, int[] held, int[] wanted) {
        for (int cell = 0; cell < held.length; cell++) {
            wanted[cell] = wanted[cell] == Request.UNKNOWN ? held[cell] : wanted[cell];
            Violation.unless(
                    held[cell] != Cells.GARBAGE && (held[cell] == wanted[cell] || held[cell] == Request.UNKNOWN),
                    "%s holds %d in block %d, where the snapshot has %d",
                    holder,
                    held[cell],
                    cell / Cells.PER_BLOCK,
                    wanted[cell]);
        }
    }
}
