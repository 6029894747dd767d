package io.keelson.engine.replication;

import io.keelson.authority.Authority;
import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.NodeDisk;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The closed store of a retired replica (P5). Each method calls back even if the disk fails.
record RetiredStore(NodeDisk disk, String volumeId, String replica) {
    private static final Logger LOG = LoggerFactory.getLogger(RetiredStore.class);

    /// Gives the space that it takes up, or 0 if the disk does not say.
    void measure(LongConsumer done) {
        disk.stores()
                .ifPresentOrElse(
                        stores -> stores.loop()
                                .offload(() -> stores.usedBytes(volumeId, replica), done::accept, _ -> done.accept(0)),
                        () -> done.accept(0));
    }

    /// It may be the only store that a backup of etcd knows of, and must lead to the others (A9).
    void keep(DiskStores stores, Authority latest, Runnable done) {
        stores.loop()
                .offload(
                        () -> stores.keepAuthority(volumeId, replica, AuthorityText.write(latest)),
                        _ -> done.run(),
                        failure -> {
                            LOG.debug(
                                    "The retired store of {} keeps an older authority: {}",
                                    replica,
                                    failure.getMessage());
                            done.run();
                        });
    }
}
