package io.keelson.engine.node;

import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.NodeDisk;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Deletes stores. A deletion that needs a disk which is away or hangs fails at once, and is ordered again later.
final class Deletions {
    private static final int MAX_REMEMBERED = 4096;

    private final NodeDisks disks;
    /// So that an authority which is still on its way does not make a deleted store again. Each has its disk, if
    /// that is known.
    private final SequencedMap<List<String>, Optional<NodeDisk>> ordered = new LinkedHashMap<>();

    Deletions(NodeDisks disks) {
        this.disks = disks;
    }

    boolean wasOrdered(String volumeId, String replica) {
        return ordered.containsKey(List.of(volumeId, replica));
    }

    /// @param home the disk of the replica, if it runs
    /// @param close closes the store, if it is open, and then runs its argument
    void destroy(
            String volumeId,
            String replica,
            @Nullable NodeDisk home,
            Consumer<Runnable> close,
            Consumer<Optional<IOException>> done) {
        Optional<NodeDisk> known =
                ordered.merge(List.of(volumeId, replica), Optional.ofNullable(home), (old, now) -> now.or(() -> old));
        if (ordered.size() > MAX_REMEMBERED) {
            ordered.pollFirstEntry();
        }
        List<NodeDisk> candidates =
                known.filter(disks.all()::contains).map(List::of).orElseGet(disks::all);
        close.accept(() -> destroyOn(candidates, volumeId, replica, done));
    }

    private static void destroyOn(
            List<NodeDisk> candidates, String volumeId, String replica, Consumer<Optional<IOException>> done) {
        if (candidates.isEmpty()) {
            done.accept(Optional.empty());
            return;
        }
        NodeDisk disk = candidates.getFirst();
        List<NodeDisk> rest = candidates.subList(1, candidates.size());
        Consumer<Optional<IOException>> goOn =
                failure -> destroyOn(rest, volumeId, replica, later -> done.accept(failure.or(() -> later)));
        DiskStores stores = disk.stores().orElse(null);
        if (stores == null) {
            goOn.accept(disk.trouble().map(trouble -> new IOException(trouble.detail())));
        } else {
            stores.destroyInTurn(volumeId, replica, goOn);
        }
    }
}
