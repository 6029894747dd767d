package io.keelson.agent.simulation.cluster;

import io.keelson.agent.simulation.fake.Latency;
import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority;
import io.keelson.authority.NodeFacts;
import io.keelson.authority.Plan;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.VolumeRequest;
import io.keelson.authority.VolumeRequest.ReplicaRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Holds one volume's resources. It writes the authority on condition of its version, and can be away.
///
/// Each kind of resource reaches each operator by a feed of its own, so an operator may see any mix of old and new.
public final class ApiServer {
    enum Kind {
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
    private Latency latency;
    private boolean up = true;

    ApiServer(SimulatedCluster cluster) {
        this.cluster = cluster;
        latency = cluster.shape().apiLatency();
        spec.replicas = cluster.shape().replicas();
        spec.sizeBytes = cluster.shape().sizeBytes();
        resources = new Resources(new Resources.Volume(0, spec.toRequest(), null));
    }

    /// Absent until an operator has made the volume.
    public @Nullable Authority authority() {
        return resources.volume.authority();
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

    /// What an operator with a perfect view would say now.
    public Plan status() {
        return resources.plan(
                cluster.scheduler().nowNanos(),
                new SplittableRandom(0),
                cluster.shape().planner());
    }

    public VolumeRequest spec() {
        return resources.volume.spec();
    }

    public void edit(Consumer<VolumeSpec> change) {
        change.accept(spec);
        cluster.trace().note("spec", spec);
        storeVolume(spec.toRequest(), authority());
    }

    public void request(String replica, ReplicaRequest request) {
        cluster.trace().note(replica, request);
        publish(Kind.REPLICA, view -> view.requests.put(replica, request));
    }

    public void setUp(boolean nowUp) {
        cluster.trace().note("api server up", nowUp);
        up = nowUp;
        resume();
    }

    public void latency(Latency next) {
        latency = next;
    }

    List<NodeFacts> nodes() {
        return List.copyOf(resources.nodes.values());
    }

    Resources list() {
        return resources.copy();
    }

    Feed feed(BooleanSupplier open) {
        var feed = new Feed(cluster.scheduler(), () -> latency, () -> up && open.getAsBoolean());
        feeds.add(feed);
        return feed;
    }

    /// To be called when the way of any feed may have opened.
    void resume() {
        feeds.forEach(Feed::resume);
    }

    void report(ReplicaReport report) {
        publish(Kind.REPLICA, view -> view.replicas.put(report.replica(), report));
    }

    void report(AttachmentReport report) {
        publish(Kind.NODE, view -> view.attachments.put(report.attachmentId(), report));
    }

    void report(NodeFacts node) {
        publish(Kind.NODE, view -> view.nodes.put(node.name(), node));
        cluster.copy().wake();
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
        written.add(next);
        if (next.attachment() != null
                && !attachmentIds.contains(next.attachment().id())) {
            attachmentIds.add(next.attachment().id());
        }
        storeVolume(spec(), next);
        cluster.watchers().authorityWritten(next, plan.events());
        next.members().stream()
                .map(Authority.Member::replica)
                .filter(replica -> !resources.requests.containsKey(replica))
                .forEach(replica -> request(replica, ReplicaRequest.NONE));
        cluster.machines().forEach(machine -> machine.send(next));
        return true;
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
