package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Replica;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Sizes;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// Makes a volume's Replica objects follow its latest plan. It works in the background, so the next step of a
/// failover does not wait for it.
public final class ReplicaWriter extends Controller<Volume> {
    private final ClusterView view;

    /// By the name of the volume.
    private final Map<String, Task> tasks = new ConcurrentHashMap<>();

    private record Task(Plan plan, boolean describing) {}

    public ReplicaWriter(ApiClient api, ClusterView view, Clock clock) {
        super("update the Replicas of a volume", view.volumes, api, clock);
        this.view = view;
        view.volumes.onDelete(gone -> tasks.computeIfPresent(
                nameOf(gone), (name, task) -> view.volumes.get(name).isPresent() ? task : null));
    }

    /// @param name of the Volume
    /// @param plan one whose authority is in the API server
    /// @param describing whether to bring their phases up to date too
    public void follow(String name, Plan plan, boolean describing) {
        if (plan.authority() != null) {
            tasks.put(name, new Task(plan, describing));
            wake(name);
        }
    }

    /// Only a plan gives it work.
    @Override
    protected boolean needsPass(Volume volume) {
        return tasks.containsKey(nameOf(volume));
    }

    @Override
    protected void pass(Volume volume) {
        String name = nameOf(volume);
        Task task = tasks.get(name);
        if (task != null) {
            write(task.plan(), task.describing());
            tasks.remove(name, task);
        }
    }

    private void write(Plan plan, boolean describing) {
        Authority authority = requireNonNull(plan.authority());
        if (!plan.released()) {
            authority.members().forEach(member -> recreateIfMoved(authority, member));
            createMissing(authority);
        }
        for (Replica replica : view.replicasByVolume.get(authority.volumeName())) {
            if (replica.getSpec().volumeId().equals(authority.volumeId())) {
                Api.unlessRaceLost(() -> update(replica, plan, describing));
            }
        }
    }

    /// A recovery can change a replica's node or the name of its volume, which its object cannot follow. That goes
    /// without its finalizer, so nothing takes it for an order, and is made again.
    private void recreateIfMoved(Authority authority, Authority.Member member) {
        view.replicas
                .get(member.replica())
                .filter(replica -> replica.getSpec().volumeId().equals(authority.volumeId()))
                .filter(replica -> !replica.getSpec().node().equals(member.node())
                        || !replica.getSpec().volume().equals(authority.volumeName()))
                .ifPresent(replica -> {
                    api.delete(Api.setFinalizers(api.client(), replica, List.of()));
                    api.client().resource(Replica.of(authority, member)).create();
                });
    }

    /// The plan may be stale, and an object that is made for a replica that has gone would stay. So the members
    /// come from a live read.
    private void createMissing(Authority planned) {
        if (planned.members().stream()
                .allMatch(member -> view.replicas.get(member.replica()).isPresent())) {
            return;
        }
        api.get(Volume.class, planned.volumeName())
                .filter(volume -> !volume.released())
                .flatMap(Volume::authority)
                .ifPresent(live -> live.members().stream()
                        .filter(member -> view.replicas.get(member.replica()).isEmpty())
                        .forEach(member -> api.createIfAbsent(Replica.of(live, member))));
    }

    private void update(Replica replica, Plan plan, boolean describing) {
        String name = nameOf(replica);
        Plan.ReplicaPhase phase = plan.replicas().get(name);
        if (plan.released() || plan.destroy().contains(name)) {
            orderDeletion(api, replica);
        } else if (describing && phase != null && !replica.deletionOrdered()) {
            Notice refusal = plan.refusals().get(name);
            describe(replica, Words.same(phase, Replica.Phase.class), refusal);
        }
    }

    /// Records the order that makes an agent delete a store, in the very object that was decided about.
    static void orderDeletion(ApiClient api, Replica replica) {
        if (!replica.deletionOrdered()) {
            String message =
                    "Waiting for %s to delete the store. If that node is gone for good, delete its StorageNode."
                            .formatted(replica.getSpec().node());
            api.patchStatus(replica, Map.of("deleteStore", true, "phase", Replica.Phase.Retired, "message", message));
        }
        if (!replica.isMarkedForDeletion()) {
            api.client().resource(replica).delete();
        }
    }

    private void describe(Replica replica, Replica.Phase phase, @Nullable Notice refusal) {
        Replica.Status status = replica.statusOrEmpty();
        Optional<ReplicaReport> report = replica.report();
        Optional<String> detail = report.map(ReplicaReport::detail).filter(text -> !text.isEmpty());
        String message = refusal != null ? refusal.message() : detail.orElse(null);
        String kept = report.filter(facts -> facts.state() == StoreState.RETIRED)
                .map(facts -> Sizes.format(facts.keptBytes()))
                .orElse(null);
        if (phase != status.phase()
                || !Objects.equals(message, status.message())
                || !Objects.equals(kept, status.kept())) {
            Api.mergeStatus(api.client(), replica, new Description(phase, message, kept));
        }
    }

    /// The operator's fields of a Replica's status.
    private record Description(
            Replica.Phase phase,
            @Nullable String message,
            @Nullable String kept) {}
}
