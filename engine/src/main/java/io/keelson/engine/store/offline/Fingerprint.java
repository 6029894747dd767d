package io.keelson.engine.store.offline;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.authority.Position;
import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.History;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.block.SnapshotRange;
import io.keelson.engine.store.checkpoint.Checkpoint;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// All that a migration must leave as it is: the log's positions, and every block of the volume and of each snapshot.
///
/// @param digests of the volume without and with its uncommitted records, and then of each snapshot
record Fingerprint(
        History history,
        Position committed,
        @Nullable RebuildProgress rebuild,
        long lastSnapshot,
        List<Snapshot> snapshots,
        List<String> digests) {
    /// Reads every view in full.
    static Fingerprint of(ClosedStore store, Checkpoint checkpoint) throws IOException {
        var digests = new ArrayList<>(List.of(digest(store.volume(false)), digest(store.volume(true))));
        for (Snapshot snapshot : store.snapshots()) {
            digests.add(digest(store.snapshot(snapshot)));
        }
        long lastSnapshot = checkpoint.catalog().lastNumber();
        return new Fingerprint(
                store.history(), store.committed(), checkpoint.rebuild(), lastSnapshot, store.snapshots(), digests);
    }

    /// A block that is damaged must stay so, and not turn into valid zeros.
    private static String digest(BlockView view) throws IOException {
        MessageDigest digest = sha256();
        for (long block = 0; block < Blocks.END; ) {
            BlockView.Reading reading = view.read(block, Math.min(block + SnapshotRange.MAX_BLOCKS, Blocks.END));
            for (Change.Write write : view.geometry().writes(reading.range())) {
                digest.update(ByteBuffer.allocate(2 * Long.BYTES)
                        .putLong(write.firstBlock())
                        .putLong(write.endBlock())
                        .flip());
                digest.update(write.data().nioBuffer());
            }
            digest.update(Arrays.toString(reading.damaged().toArray()).getBytes(UTF_8));
            reading.range().batch().data().release();
            block = reading.range().nextBlock();
        }
        return HexFormat.of().formatHex(digest.digest());
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
