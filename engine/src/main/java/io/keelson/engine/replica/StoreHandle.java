package io.keelson.engine.replica;

import io.keelson.authority.Authority;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.format.StoreName;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Opens and closes one replica's store, a step at a time. Each `open` or `close` overtakes the calls before it, which
/// then never call back.
final class StoreHandle {
    private static final Logger LOG = LoggerFactory.getLogger(StoreHandle.class);

    private final Loop loop;
    private final NodeDisk disk;
    private final StoreName name;
    private final Turns turns = new Turns();
    /// Also one whose opening was overtaken, which the next step closes unused.
    private @Nullable Store store;
    private long latestCall;

    StoreHandle(Loop loop, NodeDisk disk, StoreName name) {
        this.loop = loop;
        this.disk = disk;
        this.name = name;
    }

    /// Call it first, or after [#close]. It does nothing if the disk is away by its turn.
    void open(Supplier<Authority> authority, Consumer<Store> opened, Consumer<IOException> failed) {
        long call = ++latestCall;
        onDisk(
                call,
                stores -> opening(stores, authority.get()),
                open -> {
                    store = open;
                    unlessOvertaken(call, () -> opened.accept(open));
                },
                failure -> unlessOvertaken(call, () -> failed.accept(failure)));
    }

    void close(Runnable closed) {
        long call = ++latestCall;
        turns.add(() -> {
            Store open = store;
            store = null;
            Runnable done = () -> {
                turns.next();
                unlessOvertaken(call, closed);
            };
            if (open == null) {
                loop.soon(done);
            } else {
                open.close(done);
            }
        });
    }

    /// Keeps an authority in the closed store of a retired replica, which may be the only one that a backup of etcd
    /// knows of, and must lead to the others (A9). Gives the space that it takes up, or 0 if the disk does not say.
    void keepRetired(Authority authority, LongConsumer measured) {
        long call = latestCall;
        LongConsumer done = bytes -> unlessOvertaken(call, () -> measured.accept(bytes));
        onDisk(call, stores -> keeping(stores, AuthorityText.write(authority)), done::accept, _ -> done.accept(0));
    }

    private Loop.DiskWork<Store> opening(DiskStores stores, Authority authority) {
        Optional<Authority.Member> member = authority.member(name.replica());
        String recorded = member.map(Authority.Member::storeId).orElse(null);
        // A store is made only before its ID is recorded. Later a missing one is lost, and never made empty (A6).
        boolean create = recorded == null && member.isPresent();
        String newId = loop.randomId();
        long salt = loop.random().nextLong();
        return () -> {
            if (create) {
                stores.create(name, newId, salt, AuthorityText.write(authority));
            }
            return stores.open(name, recorded);
        };
    }

    private Loop.DiskWork<Long> keeping(DiskStores stores, String authority) {
        return () -> {
            try {
                stores.keepAuthority(name.volumeId(), name.replica(), authority);
            } catch (IOException failure) {
                LOG.debug("The retired store of {} keeps an older authority: {}", name.replica(), failure.getMessage());
            }
            return stores.usedBytes(name.volumeId(), name.replica());
        };
    }

    private <T> void onDisk(
            long call, Function<DiskStores, Loop.DiskWork<T>> work, Consumer<T> done, Consumer<IOException> failed) {
        Consumer<DiskStores> run = stores -> stores.scheduler()
                .offload(work.apply(stores), done.andThen(_ -> turns.next()), failed.andThen(_ -> turns.next()));
        turns.add(() -> disk.stores().filter(_ -> call == latestCall).ifPresentOrElse(run, turns::next));
    }

    private void unlessOvertaken(long call, Runnable callback) {
        if (call == latestCall) {
            callback.run();
        }
    }
}
