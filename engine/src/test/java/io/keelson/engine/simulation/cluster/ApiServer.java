package io.keelson.engine.simulation.cluster;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Sightings;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Holds one volume's resources. It writes the authority on condition of its version, and can be away.
///
/// Each kind of resource reaches each operator by a feed of its own, so an operator may see any mix of old and new.
public final class ApiServer {
    public enum Kind {
        VOLUME,
        REPLICA,
        NODE
    }

    private final SimulatedCluster cluster;
    private final VolumeSpec spec = new VolumeSpec();
    private final Resources resources;
    private final List<Authority> written = new ArrayList<>();
    private final List<String> attachmentIds = new ArrayList<>();
    private final List<Feed> feeds = new ArrayList<>();
    private final List<Authority> forks = new ArrayList<>();
    private final Backups backups;
    private boolean rolledBack;
    private boolean up = true;

    ApiServer(SimulatedCluster cluster) {
        this.cluster = cluster;
        backups = new Backups(cluster);
        spec.replicas = cluster.shape().replicas();
        spec.sizeBytes = cluster.shape().sizeBytes();
        resources = new Resources(new Resources.Volume(0, spec.toRequest(), null));
    }

    /// The latest, which a restore does not take back. Absent until an operator has made the volume.
    public @Nullable Authority authority() {
        return written.isEmpty() ? null : written.getLast();
    }

    /// Whether the API server has lost the latest authority, and has yet to get it back.
    public boolean rolledBack() {
        return rolledBack;
    }

    /// What operators wrote meanwhile.
    public List<Authority> forks() {
        return forks;
    }

    public Backups backups() {
        return backups;
    }

    /// Every authority so far, oldest first.
    public List<Authority> written() {
        return written;
    }

    /// The place of an attachment among all that the volume has had.
    public int attachmentNumber(String id) {
        return attachmentIds.indexOf(id);
    }

    public int attachmentCount() {
        return attachmentIds.size();
    }

    /// What a new operator with a perfect view would say now.
    public Plan status() {
        return resources.plan(
                cluster.scheduler().nowNanos(),
                new Sightings<>(cluster.scheduler()::nowNanos),
                new SplittableRandom(0),
                cluster.shape().planner());
    }

    public VolumeRequest spec() {
        return resources.volume.spec();
    }

    public void edit(Consumer<VolumeSpec> change) {
        change.accept(spec);
        cluster.trace().note("spec", spec);
        cluster.watchers().disturbed();
        storeVolume(spec.toRequest(), resources.volume.authority());
    }

    public void request(String replica, ReplicaRequest request) {
        cluster.trace().note(replica, request);
        if (!request.equals(ReplicaRequest.NONE)) {
            cluster.watchers().disturbed();
        }
        publish(Kind.REPLICA, view -> view.requests.put(replica, request));
    }

    public void setUp(boolean nowUp) {
        cluster.trace().note("api server up", nowUp);
        up = nowUp;
        resume();
    }

    List<NodeFacts> nodes() {
        return List.copyOf(resources.nodes.values());
    }

    Resources list() {
        return resources.copy();
    }

    Feed feed(BooleanSupplier open) {
        var feed = new Feed(cluster.scheduler(), cluster.shape().apiLatency(), () -> up && open.getAsBoolean());
        feeds.add(feed);
        return feed;
    }

    /// To be called when the way of any feed may have opened.
    void resume() {
        feeds.forEach(Feed::resume);
    }

    void report(String node, ReplicaReport report) {
        publish(Kind.REPLICA, view -> view.replicas.put(report.replica(), new Resources.Replica(node, report)));
    }

    void report(AttachmentReport report) {
        publish(Kind.NODE, view -> view.attachments.put(report.attachmentId(), report));
    }

    void report(NodeFacts node) {
        publish(Kind.NODE, view -> view.nodes.put(node.name(), node));
        cluster.copy().wake();
    }

    void report(String node, Optional<HeldVolumeReport> report) {
        publish(Kind.NODE, view -> view.heldVolumes.compute(node, (_, _) -> report.orElse(null)));
    }

    void report(String node, List<String> unreachable) {
        publish(Kind.NODE, view -> view.unreachablePeers.put(node, unreachable));
    }

    /// Sends an agent the Volume as it is now.
    void sendVolume(Machine machine) {
        Authority stored = resources.volume.authority();
        boolean surveyed = resources.surveyed;
        if (stored != null) {
            machine.agent().deliver(node -> node.apply(stored, surveyed));
        }
    }

    /// Everyone lists anew, each kind in its own time, and the agents state their facts again.
    void restore(Resources backup) {
        rolledBack = !backup.volume.authority().equals(authority());
        VolumeRequest old = backup.volume.spec();
        spec.replicas = old.replicas();
        spec.minReplicas = old.minReplicas();
        spec.attachTo = old.attachTo();
        spec.promoted = old.promoted();
        spec.salvage = old.salvage();
        cluster.watchers().disturbed();
        cluster.operators().forEach(Operator::interrupt);
        storeVolume(spec.toRequest(), backup.volume.authority());
        publish(Kind.REPLICA, view -> {
            Resources.replace(view.requests, backup.requests);
            Resources.replace(view.replicas, backup.replicas);
        });
        publish(Kind.NODE, view -> {
            Resources.replace(view.attachments, backup.attachments);
            Resources.replace(view.heldVolumes, backup.heldVolumes);
            Resources.replace(view.unreachablePeers, backup.unreachablePeers);
        });
        for (Machine machine : cluster.machines()) {
            machine.agent().restate();
            sendVolume(machine);
        }
    }

    void removeReplica(String replica) {
        publish(Kind.REPLICA, view -> {
            view.requests.remove(replica);
            view.replicas.remove(replica);
        });
    }

    /// Returns whether the Volume was still at the version that `plan` was made from (A1).
    boolean write(long version, Plan plan) {
        if (version != resources.volume.version()) {
            cluster.watchers().writeConflicted();
            return false;
        }
        Authority next = plan.authority();
        boolean changed = !next.equals(resources.volume.authority());
        if (changed && !rolledBack) {
            backups.take();
        }
        boolean surveyed = Resources.underSurvey(plan);
        publish(Kind.VOLUME, view -> view.surveyed = surveyed);
        storeVolume(spec(), next);
        if (changed) {
            record(next, plan.events());
        }
        next.members().stream()
                .map(Authority.Member::replica)
                .filter(replica -> !resources.requests.containsKey(replica))
                .forEach(replica -> request(replica, ReplicaRequest.NONE));
        cluster.machines().forEach(this::sendVolume);
        return true;
    }

    private void record(Authority next, List<Notice> events) {
        rolledBack &= !Causes.includeAny(events, Reason.AUTHORITY_RESTORED, Reason.SALVAGED);
        if (rolledBack) {
            forks.add(next);
            cluster.trace().note("fork", next);
            cluster.watchers().forkWritten(next);
            return;
        }
        written.add(next);
        if (next.attachment() != null
                && !attachmentIds.contains(next.attachment().id())) {
            attachmentIds.add(next.attachment().id());
        }
        cluster.watchers().authorityWritten(next, events);
    }

    private void storeVolume(VolumeRequest request, @Nullable Authority authority) {
        var volume = new Resources.Volume(resources.volume.version() + 1, request, authority);
        publish(Kind.VOLUME, view -> view.volume = volume);
    }

    private void publish(Kind kind, Consumer<Resources> update) {
        update.accept(resources);
        cluster.operators().forEach(operator -> operator.send(kind, update));
    }
}
