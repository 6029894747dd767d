package io.keelson.engine.simulation.cluster;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Notice;
import io.keelson.authority.PlacementRules;
import io.keelson.authority.Position;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.Transfers;
import io.keelson.authority.plan.LineageRequest;
import io.keelson.authority.plan.NodeReports;
import io.keelson.authority.plan.Observation;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Sightings;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.authority.planner.VolumePlanner;
import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.simulation.history.Cells;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// A second volume on the same machines, which is filled from the first. The shipped planner runs it, and the other
/// watchers never hear of it. It is read whole as soon as it is attached.
public final class RestoredVolume implements Watcher {
    private static final String NAME = "copy";

    private final SimulatedCluster cluster;
    private final Feed passes;
    private final Sightings<Long> sightings;
    private final Wakeup wakeup;
    private final Map<String, ReplicaReport> replicas = new TreeMap<>();
    private final Map<String, AttachmentReport> attachments = new TreeMap<>();
    private final Map<String, String> nodeOfReplica = new TreeMap<>();
    private final Set<String> doomed = new TreeSet<>();
    private final List<int[]> reads = new ArrayList<>();
    private @Nullable Order order;
    private @Nullable Plan plan;
    private @Nullable Position filledAt;
    private @Nullable SalvageOrder salvage;
    private Lineage.@Nullable Snapshot source;
    private boolean passQueued;
    private boolean deleting;

    /// @param snapshot absent for a clone
    public record Order(@Nullable String snapshot, int replicas, String attachTo) {}

    RestoredVolume(SimulatedCluster cluster) {
        this.cluster = cluster;
        passes = cluster.api().feed(() -> true);
        sightings = new Sightings<>(cluster.scheduler()::nowNanos);
        wakeup = new Wakeup(cluster.scheduler(), this::wake);
    }

    /// A run has one at most: a later order is ignored.
    public void create(Order wanted) {
        if (order == null && !deleting) {
            cluster.trace().note(NAME, wanted);
            order = wanted;
            wake();
        }
    }

    /// Orders a salvage at the present epoch.
    public void salvageFrom(String replica) {
        salvage = new SalvageOrder(replica, requireNonNull(latest()).epoch());
        wake();
    }

    public Notice notice(Plan.ConditionType type) {
        return requireNonNull(plan).condition(type).notice();
    }

    /// Nothing is promised of it from now on.
    public void delete() {
        deleting = true;
        wake();
    }

    /// Absent until it is created, and once it is being deleted.
    public Optional<Authority> authority() {
        return Optional.ofNullable(deleting ? null : latest());
    }

    /// The source's entry for the snapshot that it is filled from.
    public Lineage.Snapshot source() {
        return requireNonNull(source);
    }

    /// What each of its attachments found in its cells.
    public List<int[]> reads() {
        return reads;
    }

    public boolean settled() {
        Authority authority = latest();
        if (plan == null || authority == null) {
            return !passQueued;
        }
        return deleting
                ? plan.released()
                : plan.phase() == Plan.Phase.HEALTHY && plan.attachmentServing() && !reads.isEmpty();
    }

    @Override
    public String toString() {
        return plan == null ? "none" : plan.phase() + " " + plan.replicas() + " " + plan.conditions();
    }

    boolean owns(String volumeId) {
        Authority authority = latest();
        return authority != null && authority.volumeId().equals(volumeId);
    }

    /// A salvage may give up the snapshot, or the writes that a clone is to have.
    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        deleting |= Causes.includeAny(events, Reason.SALVAGED);
        wake();
    }

    /// A node that the source does not know to be one of this volume's asks too, as a retired replica's might.
    @Override
    public void snapshotSent(String from, String to) {
        Authority copy = requireNonNull(latest());
        Machine asker = cluster.scheduler().pick(cluster.machines());
        if (!nodeOfReplica.containsValue(asker.name()) && !asker.name().equals(from)) {
            var read = new Message.ReadRange(0, copy.volumeId(), source().number(), 0, 1);
            Envelope envelope = Envelope.of(cluster.api().authority(), "stray", copy.epoch(), read);
            AgentProcess agent = cluster.machine(from).agent();
            agent.loop().soon(() -> agent.receive(asker.name(), Frames.encode(envelope)));
        }
    }

    void report(ReplicaReport report) {
        cluster.trace().note(NAME, report);
        replicas.put(report.replica(), report);
        wake();
    }

    void report(AttachmentReport report) {
        attachments.put(report.attachmentId(), report);
        wake();
    }

    void started(Machine machine) {
        Authority authority = latest();
        if (authority != null) {
            machine.send(authority);
            doomed.stream()
                    .filter(replica -> machine.name().equals(nodeOfReplica.get(replica)))
                    .forEach(this::destroy);
        }
    }

    void attached(BlockDevice device) {
        Cells cells = cluster.cells();
        device.read(0, cells.length(cells.all()), new BlockDevice.Completion<>() {
            @Override
            public void completed(ByteBuf data) {
                reads.add(cells.values(ByteBufUtil.getBytes(data), cells.all()));
                data.release();
            }

            @Override
            public void failed(BlockDevice.Failure failure) {
                boolean superseded = salvage != null && failure == BlockDevice.Failure.DETACHED;
                Violation.unless(
                        deleting || superseded || !cluster.rot().isEmpty(), "a read of the copy failed: %s", failure);
            }
        });
    }

    void wake() {
        if (order != null && !passQueued) {
            passQueued = true;
            passes.add(() -> {
                passQueued = false;
                reconcile(requireNonNull(order));
            });
        }
    }

    private void reconcile(Order wanted) {
        Authority before = latest();
        Plan next = VolumePlanner.plan(new Observation(
                "cluster",
                NAME,
                before,
                request(wanted),
                List.copyOf(replicas.values()),
                List.copyOf(attachments.values()),
                cluster.api().nodes(),
                NodeReports.NONE,
                Resources.instant(cluster.scheduler().nowNanos()),
                sightings,
                cluster.scheduler().random(),
                cluster.shape().planner()));
        plan = next;
        filledAt = next.filledAt() == null ? filledAt : next.filledAt();
        if (next.authority() != null && !next.authority().equals(before)) {
            publish(next.authority());
        }
        next.destroy().stream().filter(doomed::add).forEach(this::destroy);
        List<Authority> readers = authority()
                .filter(copy -> copy.lineage().filling().isPresent())
                .stream()
                .toList();
        if (!readers.equals(cluster.api().spec().lineage().readers())) {
            cluster.api().edit(spec -> spec.readers = readers);
        }
        if (next.lookAgainIn() != null) {
            wakeup.in(next.lookAgainIn());
        }
    }

    private VolumeRequest request(Order wanted) {
        Authority holder = cluster.api().authority();
        String name = wanted.snapshot();
        var from = new LineageRequest.Source(
                name == null ? holder.volumeName() : name,
                name != null,
                holder,
                name != null && cluster.api().spec().lineage().deleted().contains(name));
        return new VolumeRequest(
                cluster.shape().sizeBytes(),
                wanted.replicas(),
                null,
                PlacementRules.ANYWHERE,
                null,
                deleting ? null : wanted.attachTo(),
                null,
                salvage,
                nodeOfReplica.keySet().stream()
                        .filter(replica -> !doomed.contains(replica))
                        .collect(Collectors.toMap(replica -> replica, _ -> VolumeRequest.ReplicaRequest.NONE)),
                deleting,
                new LineageRequest(List.of(), Set.of(), 0, from, List.of(), filledAt, Transfers.NONE),
                null,
                null);
    }

    private void publish(Authority authority) {
        cluster.trace().note(NAME, authority);
        authority.members().forEach(member -> nodeOfReplica.put(member.replica(), member.node()));
        Lineage.Origin origin = requireNonNull(authority.lineage().origin());
        if (source == null && origin.snapshot() > 0) {
            source = cluster.api()
                    .authority()
                    .lineage()
                    .numbered(origin.snapshot())
                    .orElseThrow();
        }
        cluster.machines().forEach(machine -> machine.send(authority));
        wake();
    }

    private void destroy(String replica) {
        String volumeId = requireNonNull(latest()).volumeId();
        cluster.machine(nodeOfReplica.get(replica)).agent().deliver(node -> node.destroy(volumeId, replica, _ -> {}));
    }

    private @Nullable Authority latest() {
        return plan == null ? null : plan.authority();
    }
}
