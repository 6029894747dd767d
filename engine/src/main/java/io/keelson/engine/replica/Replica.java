package io.keelson.engine.replica;

import io.keelson.authority.Authority;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.engine.host.LogFields;
import io.keelson.engine.host.Loop;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.replica.ReplicaState.AwaitingDisk;
import io.keelson.engine.replica.ReplicaState.Closed;
import io.keelson.engine.replica.ReplicaState.Condition;
import io.keelson.engine.replica.ReplicaState.Failed;
import io.keelson.engine.replica.ReplicaState.Opening;
import io.keelson.engine.replica.ReplicaState.Retired;
import io.keelson.engine.replica.ReplicaState.Retiring;
import io.keelson.engine.replica.ReplicaState.Serving;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.format.StoreException;
import io.keelson.engine.store.format.StoreName;
import io.keelson.engine.store.format.Superblock;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Refusal;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// One replica on this node. It moves through the states of [ReplicaState], keeps the authority in its store, and
/// reports how it stands.
public final class Replica implements NodeDisk.Tenant {
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

    private final String name;
    private final NodeDisk disk;
    private final Loop loop;
    private final Predicate<String> unreachable;
    private final RoleFactory roleFactory;
    private final Listener listener;
    private final StoreHandle handle;
    private final ReopenBackoff reopening;
    private final PublicationGate gate = new PublicationGate();
    /// How an authority would name the present opening as its primary.
    private Authority.Primary self;
    private Authority authority;
    private ReplicaState state = new Opening(Condition.OPENING);
    private long laterRevision;
    private @Nullable ReplicaReport reported;

    public interface Listener {
        /// Called only when the report differs from the last.
        void replicaChanged(ReplicaReport report);

        /// Called at each change of phase, and at most once a second between them.
        void sessionChanged(SessionReport report);

        void rotFound(RotFinding finding);
    }

    /// @param unreachable tells whether the link to a node is down
    public Replica(
            String name,
            String node,
            NodeDisk disk,
            Authority authority,
            Loop loop,
            Predicate<String> unreachable,
            RoleFactory roleFactory,
            Listener listener) {
        this.name = name;
        this.disk = disk;
        this.authority = authority;
        this.loop = loop;
        this.unreachable = unreachable;
        this.roleFactory = roleFactory;
        this.listener = listener;
        this.handle = new StoreHandle(loop, disk, new StoreName(authority.clusterId(), authority.volumeId(), name));
        this.reopening = new ReopenBackoff(loop, this::reopen);
        this.self = new Authority.Primary(name, node, loop.randomId());
    }

    public void start() {
        disk.add(this);
        disk.trouble().ifPresentOrElse(this::awaitDisk, this::open);
        update(authority);
    }

    public void update(Authority latest) {
        authority = latest;
        if (state instanceof Closed) {
            return;
        } else if (state instanceof Retired) {
            keepRetired();
        } else if (!gate.isRetired() && latest.member(name).isEmpty()) {
            retire();
        } else if (state instanceof Serving serving) {
            update(serving, latest);
        }
        report();
    }

    /// Says that the API server gave an older authority than this node has, or with 0 that it no longer does (A9).
    public void noteLaterRevision(long revision) {
        laterRevision = revision;
        report();
    }

    /// Returns why the frame is refused, or null if it was taken.
    public @Nullable Refusal receive(String node, Envelope envelope) {
        Refusal refusal = gate.admit(envelope.epoch());
        if (refusal != null) {
            return refusal;
        }
        return state instanceof Serving serving ? serving.roles().receive(node, envelope) : Refusal.NOT_READY;
    }

    public void linkChanged(String node) {
        serving().ifPresent(serving -> serving.roles().linkChanged(node));
    }

    @Override
    public void diskChanged() {
        if (disk.trouble().isPresent()) {
            awaitDisk(disk.trouble().get());
        } else if (state instanceof AwaitingDisk) {
            reopen();
        } else if (state instanceof Serving serving) {
            serving.roles().roomChanged();
            report();
        }
    }

    /// Call it once.
    public void close(Runnable closed) {
        disk.remove(this);
        enter(new Closed(state.condition()));
        handle.close(closed);
    }

    public String name() {
        return name;
    }

    public Authority authority() {
        return authority;
    }

    public NodeDisk disk() {
        return disk;
    }

    public Optional<String> path() {
        return disk.describe(authority.volumeId(), name);
    }

    /// Whether it is retired, and has closed its store.
    public boolean isAtRest() {
        return state.condition().state() == StoreState.RETIRED;
    }

    /// Present while this replica is the primary.
    public Optional<Leader> leader() {
        return serving().flatMap(serving -> serving.roles().leader());
    }

    /// Present while its store is open, and belongs on another node (A10).
    public Optional<Long> promiseAsStray() {
        return serving()
                .filter(serving -> serving.roles().isStray())
                .map(serving -> serving.store().superblock().promisedEpoch());
    }

    /// Present while the store is in use.
    Optional<Store> openStore() {
        return serving().map(Serving::store);
    }

    @Override
    public NodeDisk.Usage usage() {
        if (gate.isRetired()) {
            return new NodeDisk.Usage(0, 0, state.condition().keptBytes());
        }
        long snapshotBytes =
                state instanceof Serving(var store, var _) ? store.views().snapshotBytes() : 0;
        return new NodeDisk.Usage(authority.spec().sizeBytes(), snapshotBytes, 0);
    }

    /// Tells the listener, if anything has changed.
    public void report() {
        if (state instanceof Closed) {
            return;
        }
        Optional<Superblock> superblock = openStore().map(Store::superblock);
        Roles.Promise promise =
                serving().map(serving -> serving.roles().promise()).orElse(Roles.Promise.NONE);
        boolean full = openStore().filter(store -> store.space().isFull()).isPresent();
        Authority.Primary named = authority.primary();
        var report = new ReplicaReport(
                authority.volumeId(),
                name,
                self.incarnation(),
                state.condition().state(),
                full ? "the disk is full" : state.condition().detail(),
                superblock.map(Superblock::storeId).orElse(null),
                promise.epoch(),
                promise.electionMillis(),
                recordedStoreId() == null ? null : promise.position(),
                superblock.filter(Superblock::tornTail).isPresent(),
                named != null && !gate.isRetired() && unreachable.test(named.node()) ? authority.epoch() : 0,
                laterRevision,
                state.condition().keptBytes(),
                full,
                leader().map(Leader::leadership).orElse(null));
        if (!report.equals(reported)) {
            reported = report;
            listener.replicaChanged(report);
        }
    }

    /// Every change of state comes through here, and ends what the last state had running.
    private void enter(ReplicaState next) {
        ReplicaState last = state;
        state = next;
        reopening.cancel();
        if (last instanceof Serving serving) {
            serving.roles().stop();
        }
    }

    private void open() {
        enter(new Opening(state.condition()));
        handle.open(this::authority, this::opened, this::failed);
    }

    /// A new opening is a new incarnation, so a primary whose disk hung never leads its old epoch again (A3).
    private void reopen() {
        self = new Authority.Primary(name, self.node(), loop.randomId());
        open();
    }

    private void opened(Store store) {
        if (gate.isRetired()) {
            closeRetired();
            return;
        }
        store.start(this::storeAdvanced, this::failed);
        var roles = new Roles(self, store, gate, roleFactory, authority, this::report);
        enter(new Serving(store, roles));
        roles.start();
        update(authority);
    }

    private void update(Serving serving, Authority latest) {
        // Commits on new voters would be lost to a restore of etcd if no store had kept their names (A9).
        boolean onceKept = serving.roles().changesVoters(latest);
        keepAuthority(serving.store(), () -> {
            if (onceKept && serving.equals(state) && latest.equals(authority)) {
                serving.roles().update(latest);
            }
        });
        String storeId = serving.store().superblock().storeId();
        String recorded = recordedStoreId();
        if (recorded != null && !recorded.equals(storeId)) {
            fail(StoreState.LOST, "the store has the ID " + storeId + ", not " + recorded);
        } else if (!onceKept) {
            serving.roles().update(latest);
        }
    }

    private void storeAdvanced() {
        if (state instanceof Serving serving) {
            serving.roles().storeAdvanced();
        }
    }

    private void failed(IOException cause) {
        fail(StoreException.stateAfter(cause), String.valueOf(cause.getMessage()));
    }

    private void fail(StoreState failure, String cause) {
        boolean wasServing = state instanceof Serving;
        if (gate.isRetired() && failure != StoreState.OPENING) {
            closeRetired();
            return;
        }
        Condition before = state.condition();
        withdraw(new Failed(before.with(failure, cause)), !cause.equals(before.detail()));
        if (failure == StoreState.DAMAGED) {
            listener.rotFound(new RotFinding(authority.volumeId(), name, RotFinding.Kind.STORE_DAMAGED, 1, cause));
        }
        handle.close(() -> {
            if (failure == StoreState.OPENING) {
                reopen();
            } else if (failure == StoreState.FAILED) {
                reopening.afterFailure(wasServing);
            }
        });
        report();
    }

    private void awaitDisk(NodeDisk.Trouble trouble) {
        if (gate.isRetired() && trouble.state() != StoreState.OPENING) {
            closeRetired();
            return;
        }
        withdraw(new AwaitingDisk(state.condition().with(trouble.state(), trouble.detail())), false);
        handle.close(() -> {});
        report();
    }

    /// @param news worth a line in the log even if the store was not in use
    private void withdraw(ReplicaState next, boolean news) {
        serving().ifPresent(serving -> serving.roles().withdraw());
        if (news || state instanceof Serving) {
            Condition shown = next.condition();
            LogFields.about(LOG.atError(), authority, name)
                    .log("The store cannot be used ({}): {}", shown.state(), shown.detail());
        }
        enter(next);
    }

    /// Refuses all that is late at once, lets what is publishing finish, and keeps the store (P4, P5).
    private void retire() {
        gate.retire();
        if (state instanceof Serving(var store, var roles)) {
            enter(new Retiring(Condition.READY));
            roles.whenQuiet(() -> keepAuthority(store, this::closeRetired));
        } else if (state.condition().state() != StoreState.OPENING) {
            closeRetired();
        }
    }

    private void closeRetired() {
        enter(new Retiring(state.condition()));
        handle.close(() -> {
            if (disk.trouble().isEmpty()) {
                keepRetired();
            } else {
                enter(new AwaitingDisk(Condition.retired(0)));
                report();
            }
        });
    }

    private void keepRetired() {
        Authority kept = authority;
        handle.keepRetired(kept, bytes -> {
            // Once it is retired, each update asks by itself.
            boolean missedUpdate = state instanceof Retiring && !kept.equals(authority);
            enter(new Retired(Condition.retired(bytes)));
            report();
            if (missedUpdate) {
                keepRetired();
            }
        });
    }

    private void keepAuthority(Store store, Runnable durable) {
        store.update(superblock -> superblock.withAuthority(AuthorityText.write(authority)), durable);
    }

    private Optional<Serving> serving() {
        return state instanceof Serving serving ? Optional.of(serving) : Optional.empty();
    }

    private @Nullable String recordedStoreId() {
        return authority.member(name).map(Authority.Member::storeId).orElse(null);
    }
}
