package io.keelson.engine.store.format;

import io.keelson.engine.store.Store;
import java.util.Map;
import java.util.function.UnaryOperator;

/// The newest format marker that this code knows, and how a store of an older one is brought up to it (P8).
///
/// A format has the number of the protocol version that needs it, and a store is raised only once that version is in
/// force. Until then the last release can still open it.
///
/// @param migrations by the marker that each starts from
public record StoreFormat(int marker, Map<Integer, UnaryOperator<Superblock>> migrations) {
    /// Format 2 only adds kinds of record, and parts that a file may end without, so a store of format 1 is one of 2.
    public static final StoreFormat CURRENT = new StoreFormat(Store.FORMAT, Map.of(1, first -> first.withFormat(2)));

    public Superblock migrate(Superblock opened, int version) throws StoreException {
        Superblock superblock = opened;
        while (superblock.format() < Math.min(version, marker)) {
            UnaryOperator<Superblock> migration = migrations.get(superblock.format());
            if (migration == null) {
                throw StoreException.blocked("no migration from store format " + superblock.format()
                        + " is known. Nothing was changed. Open it with the release that wrote it.");
            }
            Superblock migrated = migration.apply(superblock);
            // The witness. A migration is handed nothing but the superblock, so this covers every record.
            if (!migrated.equals(superblock.withFormat(superblock.format() + 1))) {
                throw StoreException.blocked("the migration from store format " + superblock.format()
                        + " would change more than the marker. Nothing was changed. Go back to the last release.");
            }
            superblock = migrated;
        }
        return superblock;
    }
}
