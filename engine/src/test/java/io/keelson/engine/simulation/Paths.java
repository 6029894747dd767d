package io.keelson.engine.simulation;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Change;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.cluster.Causes;
import io.keelson.engine.simulation.cluster.SimulatedCluster;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import io.keelson.engine.wire.Refusal;
import io.keelson.engine.wire.RepairStep;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/// Notes the paths that one run reaches, and tells those who wait for one.
public final class Paths implements Watcher {
    private static final Map<Reason, Path> EVENTS = Map.of(
            Reason.PRIMARY_NAMED, Path.PRIMARY_NAMED,
            Reason.FAILOVER, Path.FAILOVER,
            Reason.HANDOVER, Path.HANDOVER,
            Reason.VOTERS_CHANGED, Path.VOTERS_CHANGED,
            Reason.PROPOSAL_REFUSED, Path.PROPOSAL_REFUSED,
            Reason.REPLACING, Path.REPLACEMENT,
            Reason.REPLICA_RETIRED, Path.RETIREMENT,
            Reason.SALVAGED, Path.SALVAGE);
    private static final Map<StoreState, Path> STORE_STATES = Map.of(
            StoreState.LOST,
            Path.STORE_LOST,
            StoreState.FAILED,
            Path.STORE_FAILED,
            StoreState.RETIRED,
            Path.STORE_RETIRED);
    private static final Map<Refusal, Path> REFUSALS = Map.of(
            Refusal.STALE_EPOCH, Path.STALE_EPOCH_REFUSED,
            Refusal.STALE_SESSION, Path.STALE_SESSION_REFUSED,
            Refusal.REPLICA_RETIRED, Path.RETIRED_REFUSED);
    private static final Map<String, Path> SESSION_FAILURES = Map.of(
            "cancelled",
            Path.SESSION_CANCELLED,
            "no progress",
            Path.SESSION_OVERDUE,
            "superseded the session",
            Path.SUPERSEDED_BY_A_SNAPSHOT,
            "too slow",
            Path.PIN_LOST,
            "damaged on the primary",
            Path.DAMAGED_WAL_GIVEN_UP);

    private final SimulatedCluster cluster;
    private final Set<Path> reached = EnumSet.noneOf(Path.class);
    private final List<BiConsumer<Path, String>> listeners = new ArrayList<>();
    /// By replica, the contract whose base or replay is still being sent.
    private final Map<String, Contract> sending = new HashMap<>();
    private long epoch;
    private final Set<String> rebuilding = new HashSet<>();
    private long sizeBytes = Long.MAX_VALUE;

    public Paths(SimulatedCluster cluster) {
        this.cluster = cluster;
        cluster.watch(this);
    }

    public Set<Path> reached() {
        return reached;
    }

    /// The listener gets each path with the node that it concerns, or with null.
    void listen(BiConsumer<Path, String> listener) {
        listeners.add(listener);
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        String primary =
                authority.primary() == null ? null : authority.primary().node();
        reachIf(authority.epoch() > epoch, Path.NEW_EPOCH, null);
        reachIf(
                authority.epoch() > 0 && authority.voters().size() < authority.minReplicas(),
                Path.BELOW_MIN_REPLICAS,
                primary);
        reachIf(Causes.includeAny(events, Reason.AUTHORITY_RESTORED), Path.AUTHORITY_RESTORED, null);
        events.forEach(event -> reach(EVENTS.get(event.reason()), primary));
        reachIf(!authority.lineage().in(Lineage.State.WANTED).isEmpty(), Path.SNAPSHOT_TAKEN, primary);
        reachIf(!authority.lineage().in(Lineage.State.DROPPING).isEmpty(), Path.SNAPSHOT_DROPPED, primary);
        reachIf(authority.spec().sizeBytes() > sizeBytes, Path.GROWN, primary);
        sizeBytes = authority.spec().sizeBytes();
        epoch = authority.epoch();
    }

    @Override
    public void snapshotSent(String from, String to) {
        reach(Path.SNAPSHOT_SENT_TO_A_COPY, cluster.scheduler().oneIn(2) ? from : to);
    }

    @Override
    public void forkWritten(Authority fork) {
        reach(Path.FORK, null);
    }

    @Override
    public void writeConflicted() {
        reachIf(cluster.operators().size() > 1, Path.OPERATORS_CONFLICT, null);
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        reach(STORE_STATES.get(report.state()), node);
        reachIf(report.tornTail(), Path.TORN_TAIL, node);
        reachIf(report.full(), Path.DISK_FULL, node);
        if (report.leadership() != null) {
            reachIf(report.leadership().serving(), Path.SERVING, node);
            reachIf(report.leadership().proposal() != null, Path.PROPOSAL, node);
        }
    }

    @Override
    public void sessionReported(String node, SessionReport report) {
        if (report.phase() == SessionReport.Phase.COMPLETED) {
            Path completed = switch (report.baseKind()) {
                case null -> Path.CATCH_UP_COMPLETED;
                case FULL_COPY -> Path.FULL_COPY_COMPLETED;
                case SNAPSHOT -> Path.SNAPSHOT_BASE_COMPLETED;
                case DELTA -> Path.DELTA_COMPLETED;
            };
            reach(completed, node);
        }
        SESSION_FAILURES.forEach((words, path) -> reachIf(report.detail().contains(words), path, node));
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        switch (frame.message()) {
            case Message.Sync sync -> reachIf(sync.cutTo() != null, Path.TAIL_CUT, to);
            case Message.SessionControl(var order, var contract)
            when order == Message.SessionControl.Order.START -> {
                sending.put(frame.replica(), contract);
                rebuilding.remove(frame.replica());
                if (contract.rebuild() != null) {
                    rebuilding.add(frame.replica());
                }
                reach(contract.rebuild() == null ? Path.CATCH_UP_STARTED : Path.REBUILD_STARTED, to);
                reachIf(
                        contract.rebuild() != null
                                && contract.rebuild().resumed().cursor() > 0,
                        Path.REBUILD_RESUMED,
                        to);
                if (contract.rebuild() != null) {
                    snapshotsPlanned(to, contract.rebuild());
                }
            }
            case Message.SessionControl _ -> sending.remove(frame.replica());
            case Message.SessionData.Base(var _, var batch) -> {
                reach(Path.BASE_SENT, to);
                sending.computeIfPresent(
                        frame.replica(), (_, contract) -> batch.endBlock() == Blocks.END ? null : contract);
            }
            case Message.SessionData.Wal(var _, var records) -> walLane(to, frame.replica(), records);
            case Message.WalData(var records, var _) ->
                reachIf(
                        !records.list().isEmpty() && sending.containsKey(frame.replica()),
                        Path.LIVE_LANE_DURING_REPLAY,
                        to);
            case Message.AwaitRoom _ -> reach(Path.WRITE_AWAITS_ROOM, to);
            case Message.RepairRequest(var _, RepairStep.Fetch _) -> reach(Path.REPAIR_STARTED, from);
            case Message.RepairRequest(var _, RepairStep.Survey survey) ->
                reachIf(survey.firstRegion() == 0, Path.SCRUB_STARTED, from);
            case Message.Refused(var reason) -> reach(REFUSALS.get(reason), from);
            default -> {}
        }
    }

    @Override
    public void rotFound(RotFinding finding) {
        reach(Path.valueOf(finding.kind().name()), null);
    }

    private void snapshotsPlanned(String to, Contract.Rebuild rebuild) {
        reachIf(!rebuild.snapshots().kept().isEmpty(), Path.SNAPSHOTS_KEPT_BY_A_REBUILD, to);
        reachIf(
                rebuild.snapshots().sent().stream()
                        .anyMatch(snapshot ->
                                snapshot.position().equals(rebuild.resumed().base())),
                Path.REBUILD_RESUMED_IN_A_SNAPSHOT,
                to);
    }

    private void walLane(String to, String replica, Records records) {
        reachIf(
                rebuilding.contains(replica)
                        && records.list().stream().anyMatch(record -> record.change() instanceof Change.Take),
                Path.SNAPSHOT_IN_THE_WAL_LANE,
                to);
        Contract contract = sending.get(replica);
        if (contract != null && contract.rebuild() != null) {
            reach(Path.WAL_LANE_DURING_BASE, to);
            reachIf(
                    records.list().stream().anyMatch(record -> record.change() instanceof Change.Zero),
                    Path.TRIM_DURING_BASE,
                    to);
        } else if (contract != null && records.last().lsn() == contract.targetLsn()) {
            sending.remove(replica);
        }
    }

    @Override
    public void diskUsed(String node, FakeDisk.Operation operation, String path) {
        if (operation == FakeDisk.Operation.RENAME) {
            reachIf(path.startsWith("segments/"), Path.SEGMENT_RECYCLED, node);
            reachIf(path.startsWith("stores/") && !path.contains("/wal/"), Path.STORE_DESTROYED, node);
        }
    }

    @Override
    public void writeAcknowledged(String node, int attachment, long sentNanos) {
        reachIf(attachment < cluster.api().attachmentCount() - 1, Path.SUPERSEDED_WRITE_ACKNOWLEDGED, node);
    }

    @Override
    public void requestFailed(String node, int attachment, BlockDevice.Failure failure) {
        reachIf(failure == BlockDevice.Failure.DETACHED, Path.REQUEST_FAILED_BY_DETACH, node);
    }

    private void reachIf(boolean condition, Path path, @Nullable String node) {
        reach(condition ? path : null, node);
    }

    private void reach(@Nullable Path path, @Nullable String node) {
        if (path != null) {
            reached.add(path);
            listeners.forEach(listener -> listener.accept(path, node));
        }
    }
}
