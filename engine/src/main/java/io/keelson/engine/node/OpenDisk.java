package io.keelson.engine.node;

import io.keelson.authority.Authority;
import io.keelson.engine.host.Loop;
import io.keelson.engine.replica.AuthorityText;
import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.store.format.Superblock;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// One stay of a disk on this node, from the first reading of its stores to the return of its last call.
final class OpenDisk {
    private static final Logger LOG = LoggerFactory.getLogger(OpenDisk.class);
    private static final Duration READ_AGAIN = Duration.ofSeconds(5);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(100);

    private final DiskStores stores;
    private final Runnable released;
    private Loop.Timer retry = () -> {};
    private boolean stopped;

    OpenDisk(DiskStores stores, Runnable released) {
        this.stores = stores;
        this.released = released;
    }

    DiskStores stores() {
        return stores;
    }

    /// Finds the stores whose authority can be read, and tries until it has. Any other store is opened once the API
    /// server names it.
    void read(NodeDisk disk, Consumer<List<NodeDisks.Found>> done, Consumer<String> failed) {
        Loop.DiskWork<List<NodeDisks.Found>> search = () -> stores.start().stream()
                .flatMap(superblock -> identify(disk, superblock).stream())
                .toList();
        Consumer<List<NodeDisks.Found>> succeeded = found -> {
            if (!stopped) {
                done.accept(found);
            }
        };
        stores.scheduler().offload(search, succeeded, failure -> {
            if (!stopped) {
                retry = stores.scheduler().loop().after(READ_AGAIN, () -> read(disk, done, failed));
                failed.accept("the disk cannot be read: " + failure.getMessage());
            }
        });
    }

    void stop() {
        stopped = true;
        retry.cancel();
        stores.room().stop();
    }

    /// Call it once the disk's stores have been told to close.
    void release() {
        stop();
        stores.scheduler().loop().after(LOOK_AGAIN, () -> {
            if (stores.scheduler().isIdle()) {
                released.run();
            } else {
                release();
            }
        });
    }

    private static Optional<NodeDisks.Found> identify(NodeDisk disk, Superblock superblock) {
        String replica = superblock.name().replica();
        try {
            return Optional.of(new NodeDisks.Found(replica, disk, AuthorityText.read(superblock.authority())))
                    .filter(store -> store.authority().format() <= Authority.FORMAT);
        } catch (IOException unreadable) {
            LOG.atWarn()
                    .addKeyValue("replica", replica)
                    .log("Cannot read the authority in the store: {}", unreadable.getMessage());
            return Optional.empty();
        }
    }
}
