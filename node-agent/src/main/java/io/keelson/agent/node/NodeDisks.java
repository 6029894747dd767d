package io.keelson.agent.node;

import io.keelson.agent.host.Disk;
import io.keelson.agent.host.Loop;
import io.keelson.agent.host.Turns;
import io.keelson.agent.replication.AuthorityText;
import io.keelson.agent.store.DiskStores;
import io.keelson.agent.store.StoreSettings;
import io.keelson.agent.store.Superblock;
import io.keelson.authority.Authority;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Finds and deletes the stores on all of a node's disks.
final class NodeDisks {
    private static final Logger LOG = LoggerFactory.getLogger(NodeDisks.class);
    private static final int MAX_REMEMBERED = 4096;

    private final Loop loop;
    private final Map<String, DiskStores> disks = new TreeMap<>();
    private final Turns deletions = new Turns();

    /// So that an authority which is still on its way does not make a deleted store again.
    private final LinkedHashSet<List<String>> destroyed = new LinkedHashSet<>();

    record Found(String replica, DiskStores disk, Authority authority) {}

    NodeDisks(Loop loop, Map<String, Disk> byId, StoreSettings settings) {
        this.loop = loop;
        byId.forEach((id, disk) -> disks.put(id, new DiskStores(disk, loop, settings)));
    }

    @Nullable
    DiskStores withId(String id) {
        return disks.get(id);
    }

    boolean wasDestroyed(String volumeId, String replica) {
        return destroyed.contains(List.of(volumeId, replica));
    }

    /// Gives the stores whose authority can be read, the latest first. Any other is opened once the API server names
    /// it.
    void findStores(Consumer<List<Found>> done) {
        loop.offload(this::findStores, done, failure -> {
            throw new UncheckedIOException(failure);
        });
    }

    /// @param close closes the store, if it is open, and then runs its argument
    void destroy(String volumeId, String replica, Consumer<Runnable> close, Consumer<Optional<IOException>> done) {
        destroyed.add(List.of(volumeId, replica));
        if (destroyed.size() > MAX_REMEMBERED) {
            destroyed.removeFirst();
        }
        Consumer<Optional<IOException>> finish = failure -> {
            deletions.next();
            done.accept(failure);
        };
        close.accept(() -> deletions.add(() -> loop.offload(
                () -> destroy(volumeId, replica),
                _ -> finish.accept(Optional.empty()),
                failure -> finish.accept(Optional.of(failure)))));
    }

    private boolean destroy(String volumeId, String replica) throws IOException {
        boolean found = false;
        for (DiskStores disk : disks.values()) {
            found |= disk.destroy(volumeId, replica);
        }
        return found;
    }

    private List<Found> findStores() {
        var found = new ArrayList<Found>();
        disks.forEach((id, disk) -> {
            try {
                disk.start().forEach(superblock -> identify(disk, superblock).ifPresent(found::add));
            } catch (IOException failure) {
                LOG.error("Cannot read disk {}: {}", id, failure.getMessage());
            }
        });
        found.sort(Comparator.comparingLong((Found store) -> store.authority.revision())
                .reversed());
        return found;
    }

    private static Optional<Found> identify(DiskStores disk, Superblock superblock) {
        String replica = superblock.name().replica();
        try {
            return Optional.of(new Found(replica, disk, AuthorityText.read(superblock.authority())))
                    .filter(store -> store.authority.format() <= Authority.FORMAT);
        } catch (IOException unreadable) {
            LOG.warn("Cannot read the authority in the store of replica {}: {}", replica, unreadable.getMessage());
            return Optional.empty();
        }
    }
}
