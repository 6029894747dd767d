package io.keelson.engine.replication;

import static io.keelson.engine.replication.LogFields.about;

import io.keelson.authority.Authority;
import io.keelson.authority.StoreState;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.StoreName;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Refusal;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// One replica on this node: opens its store, keeps the authority in it, guards it, and closes it.
public final class Replica implements NodeDisk.Tenant {
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

    private final NodeServices services;
    private final String replica;
    private final NodeDisk disk;
    private final Reopening reopening;
    private final RetiredStore retiredStore;
    private final ReplicaReporter reporter;

    private final PublicationGate gate = new PublicationGate();

    /// Opening and closing the store.
    private final Turns turns = new Turns();

    private String incarnation;
    private Authority authority;
    private @Nullable Store store;
    private @Nullable Roles roles;
    private boolean closing;
    private boolean awaitsDisk;

    /// Counts failures and attempts, so that an opening which was overtaken by one is closed unused.
    private long attempt;

    public Replica(NodeServices services, String replica, NodeDisk disk, Authority authority) {
        this.services = services;
        this.replica = replica;
        this.disk = disk;
        this.reopening = new Reopening(services.loop(), this::reopen);
        this.retiredStore = new RetiredStore(disk, authority.volumeId(), replica);
        this.reporter = new ReplicaReporter(services, replica, gate);
        this.authority = authority;
        this.incarnation = NodeServices.randomId(services.loop());
    }

    public void start() {
        disk.add(this);
        disk.trouble().ifPresentOrElse(this::awaitDisk, this::openInTurn);
        update(authority);
    }

    public NodeDisk disk() {
        return disk;
    }

    @Override
    public void diskChanged() {
        if (disk.trouble().isPresent()) {
            awaitDisk(disk.trouble().get());
        } else if (awaitsDisk) {
            reopen();
        } else if (roles != null) {
            roles.roomChanged();
            report();
        }
    }

    @Override
    public NodeDisk.Usage usage() {
        return gate.isRetired()
                ? new NodeDisk.Usage(0, 0, reporter.keptBytes())
                : new NodeDisk.Usage(
                        authority.spec().sizeBytes(),
                        store == null ? 0 : store.snapshots().totalBytes(),
                        0);
    }

    public void update(Authority latest) {
        authority = latest;
        if (gate.isRetired() || closing) {
            keepInRetiredStore();
            return;
        }
        if (latest.member(replica).isEmpty()) {
            retire();
        } else if (store != null && roles != null) {
            Roles running = roles;
            // Commits on new voters would be lost to a restore of etcd if no store had kept their names (A9).
            boolean onceKept = running.changesVoters(latest);
            keepAuthority(store, () -> {
                if (onceKept && running.equals(roles) && latest.equals(authority)) {
                    running.update(latest);
                }
            });
            String recorded = recordedStoreId();
            if (recorded != null && !recorded.equals(store.superblock().storeId())) {
                fail(
                        StoreState.LOST,
                        "the store has the ID " + store.superblock().storeId() + ", not " + recorded);
            } else if (!onceKept) {
                running.update(latest);
            }
        }
        report();
    }

    /// Says that the API server gave an older authority than this node has, or with 0 that it no longer does (A9).
    public void noteLaterRevision(long revision) {
        reporter.noteLaterRevision(revision);
        report();
    }

    public void linkChanged(String node) {
        if (roles != null) {
            roles.linkChanged(node);
        }
    }

    /// Returns why the frame is refused, or null if it was taken.
    public @Nullable Refusal receive(String node, Envelope envelope) {
        Refusal refusal = gate.admit(envelope.epoch());
        if (refusal != null) {
            return refusal;
        }
        return roles == null ? Refusal.NOT_READY : roles.receive(node, envelope);
    }

    public void cancelSession(long epoch, long session) {
        Primary primary = roles == null ? null : roles.primary();
        if (primary != null && primary.epoch == epoch) {
            primary.cancelSession(session);
        }
    }

    /// Present while this replica is the primary.
    public Optional<Integrity> integrity() {
        return Optional.ofNullable(roles).map(Roles::primary).map(primary -> primary.integrity);
    }

    /// Present while this replica is the primary.
    public Optional<PrimaryFigures> figures() {
        return Optional.ofNullable(roles).map(Roles::primary).map(Primary::figures);
    }

    /// Present while this replica leads a volume that is being imported.
    public Optional<Intake> intake() {
        return Optional.ofNullable(roles).map(Roles::primary).flatMap(primary -> primary.snapshots.intake());
    }

    public String name() {
        return replica;
    }

    public Authority authority() {
        return authority;
    }

    /// Present while its store is open, and belongs on another node (A10).
    public Optional<Long> promiseAsStray() {
        return openStore()
                .filter(_ -> roles != null && roles.isStray())
                .map(open -> open.superblock().promisedEpoch());
    }

    /// Whether it is retired, and has closed its store.
    public boolean isAtRest() {
        return reporter.state() == StoreState.RETIRED;
    }

    /// Present while the store is in use.
    Optional<Store> openStore() {
        return Optional.ofNullable(roles == null ? null : store);
    }

    public Optional<String> path() {
        return disk.describe(authority.volumeId(), replica);
    }

    public void close(Runnable closed) {
        closing = true;
        disk.remove(this);
        reopening.cancel();
        stopRoles();
        closeStore(closed);
    }

    /// Tells the listener, if anything has changed.
    public void report() {
        if (!closing) {
            reporter.report(authority, incarnation, openStore().orElse(null), roles);
        }
    }

    private void awaitDisk(NodeDisk.Trouble trouble) {
        awaitsDisk = true;
        fail(trouble.state(), trouble.detail());
    }

    private void openInTurn() {
        long thisAttempt = ++attempt;
        turns.add(() -> disk.stores()
                .filter(_ -> thisAttempt == attempt && store == null)
                .ifPresentOrElse(this::open, turns::next));
    }

    private void open(DiskStores stores) {
        long thisAttempt = attempt;
        var name = new StoreName(authority.clusterId(), authority.volumeId(), replica);
        String recorded = recordedStoreId();
        // A store is made only before its ID is recorded. Later a missing one is lost, and never made empty (A6).
        boolean create = recorded == null && authority.member(replica).isPresent();
        String newId = NodeServices.randomId(services.loop());
        long salt = services.loop().random().nextLong();
        Authority known = authority;
        stores.loop()
                .offload(
                        () -> {
                            if (create) {
                                stores.create(name, newId, salt, AuthorityText.write(known), Store.FORMAT);
                            }
                            return stores.open(name, recorded);
                        },
                        opened -> {
                            if (thisAttempt == attempt) {
                                opened(opened);
                            } else {
                                store = opened;
                            }
                            turns.next();
                        },
                        failure -> {
                            if (thisAttempt == attempt) {
                                failed(failure);
                            }
                            turns.next();
                        });
    }

    /// A new opening is a new incarnation, so a primary whose disk hung never leads its old epoch again (A3).
    private void reopen() {
        if (!closing && store == null && disk.trouble().isEmpty()) {
            awaitsDisk = false;
            incarnation = NodeServices.randomId(services.loop());
            openInTurn();
        }
    }

    private void opened(Store opened) {
        store = opened;
        opened.start(new Store.Listener() {
            @Override
            public void advanced() {
                if (roles != null) {
                    roles.storeAdvanced();
                }
            }

            @Override
            public void failed(IOException cause) {
                Replica.this.failed(cause);
            }
        });
        if (closing) {
            return;
        }
        if (gate.isRetired()) {
            keepAuthority(opened, this::closeRetired);
            return;
        }
        reporter.noteState(StoreState.READY, "");
        roles = new Roles(services, replica, incarnation, opened, gate, authority, this::report);
        roles.start();
        update(authority);
    }

    private void failed(IOException cause) {
        fail(StoreException.stateAfter(cause), String.valueOf(cause.getMessage()));
    }

    private void fail(StoreState failure, String cause) {
        boolean wasOpen = roles != null;
        attempt++;
        reopening.cancel();
        if (roles != null) {
            roles.withdraw();
        }
        stopRoles();
        if (gate.isRetired() && failure != StoreState.OPENING) {
            closeRetired();
            return;
        }
        if (wasOpen || !(awaitsDisk || cause.equals(reporter.detail()))) {
            about(LOG.atError(), authority, replica).log("The store cannot be used ({}): {}", failure, cause);
        }
        reporter.noteState(failure, cause);
        if (failure == StoreState.DAMAGED) {
            services.rot()
                    .report(new RotFinding(authority.volumeId(), replica, RotFinding.Kind.STORE_DAMAGED, 1, cause));
        }
        long thisAttempt = attempt;
        closeStore(() -> {
            if (closing || thisAttempt != attempt) {
                return;
            }
            if (awaitsDisk || failure == StoreState.OPENING) {
                reopen();
            } else if (failure == StoreState.FAILED) {
                reopening.afterFailure(wasOpen);
            }
        });
        report();
    }

    /// Refuses all that is late at once, lets what is publishing finish, and keeps the store (P4, P5).
    private void retire() {
        gate.retire();
        Roles last = roles;
        Store open = store;
        stopRoles();
        if (last != null && open != null) {
            last.whenQuiet(() -> keepAuthority(open, this::closeRetired));
        } else if (reporter.state() != StoreState.OPENING) {
            closeRetired();
        }
    }

    private void closeRetired() {
        closeStore(() -> {
            retiredStore.measure(this::retired);
            if (awaitsDisk) {
                reopen(); // The disk may be back already, and the store has yet to record its retirement.
            }
        });
    }

    private void retired(long bytes) {
        reporter.noteRetired(bytes);
        report();
        keepInRetiredStore();
    }

    private void keepInRetiredStore() {
        if (isAtRest() && !closing) {
            disk.stores().ifPresent(stores -> turns.add(() -> retiredStore.keep(stores, authority, turns::next)));
        }
    }

    private void keepAuthority(Store open, Runnable durable) {
        open.update(superblock -> superblock.withAuthority(AuthorityText.write(authority)), durable);
    }

    private void stopRoles() {
        if (roles != null) {
            roles.stop();
            roles = null;
        }
    }

    private void closeStore(Runnable closed) {
        turns.add(() -> {
            Store open = store;
            store = null;
            Runnable done = () -> {
                turns.next();
                closed.run();
            };
            if (open == null) {
                services.loop().soon(done);
            } else {
                open.close(done);
            }
        });
    }

    private @Nullable String recordedStoreId() {
        return authority.member(replica).map(Authority.Member::storeId).orElse(null);
    }
}
