package io.keelson.agent.transfer;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Position;
import io.keelson.engine.block.BlockView;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.replica.AuthorityText;
import io.keelson.engine.store.offline.ClosedStore;
import io.keelson.transfer.Frame;
import io.keelson.transfer.ImageSegment;
import io.keelson.transfer.UncommittedTail;
import java.io.IOException;
import java.util.Optional;

/// One image that a closed store can give.
///
/// @param position that of the last record in it
/// @param doubt why it must not pass for the volume's data, although each block may be intact
record StoreImage(BlockView view, Position position, long sizeBytes, UncommittedTail tail, Optional<String> doubt) {
    static Authority authorityIn(ClosedStore store) throws IOException {
        return AuthorityText.read(store.superblock().authority());
    }

    static StoreImage ofVolume(ClosedStore store, boolean includeUncommitted) throws IOException {
        Authority authority = authorityIn(store);
        BlockView view = store.volume(includeUncommitted);
        Position position = includeUncommitted ? store.head() : store.committed();
        // A write to a grown volume can come before the authority that grew it.
        long sizeBytes = Math.max(authority.spec().sizeBytes(), view.endBlock() * ImageSegment.BLOCK_BYTES);
        long uncommitted = store.head().lsn() - store.committed().lsn();
        var tail = new UncommittedTail(uncommitted, store.uncommittedBytes(), store.hasTornTail());
        Optional<String> doubt = condemned(store).or(() -> unfinished(authority.lineage(), position));
        return new StoreImage(view, position, sizeBytes, tail, doubt);
    }

    static StoreImage ofSnapshot(ClosedStore store, Snapshot snapshot) {
        BlockView view = store.snapshot(snapshot);
        return new StoreImage(view, snapshot.position(), snapshot.sizeBytes(), UncommittedTail.NONE, condemned(store));
    }

    private static Optional<String> condemned(ClosedStore store) {
        return store.condemnation().map(reason -> "a scrub found that the store differs from the others: " + reason);
    }

    private static Optional<String> unfinished(Lineage lineage, Position position) {
        if (position.lsn() == 0) {
            return Optional.of("the store is incomplete: it never received the volume's data");
        }
        if (lineage.filling().isPresent()) {
            return Optional.of("the store is incomplete: its volume was still being restored or imported");
        }
        return lineage.discarded()
                ? Optional.of("the volume was deleted, and only its snapshots were kept")
                : Optional.empty();
    }

    Frame.Opened opened() {
        return new Frame.Opened(position, sizeBytes, view.dataBytes(), tail);
    }
}
