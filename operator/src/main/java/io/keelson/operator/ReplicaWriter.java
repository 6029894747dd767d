package io.keelson.operator;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Replica;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.Sizes;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// Makes a volume's Replica objects follow its latest plan. It works in the background, so the next step of a
/// failover does not wait for it.
final class ReplicaWriter {
    private final KubernetesClient client;
    private final ClusterView view;
    private final Map<String, Task> tasks = new ConcurrentHashMap<>();
    private final WorkQueue<String> outbox = new WorkQueue<>("update the Replicas of a volume", 4, this::write);

    private record Task(Plan plan, boolean describing) {}

    ReplicaWriter(KubernetesClient client, ClusterView view) {
        this.client = client;
        this.view = view;
    }

    /// @param plan one whose authority is in the API server
    /// @param describing whether to bring their phases up to date too
    void follow(Plan plan, boolean describing) {
        Authority authority = plan.authority();
        if (authority != null) {
            tasks.put(authority.volumeId(), new Task(plan, describing));
            outbox.changed(authority.volumeId());
        }
    }

    private void write(String volumeId) {
        Task task = tasks.get(volumeId);
        if (task == null) {
            return;
        }
        Plan plan = task.plan();
        Authority authority = requireNonNull(plan.authority());
        if (!plan.released()) {
            authority.members().forEach(member -> dropIfMisfiled(authority, member));
            createMissing(authority);
        }
        for (Replica replica : view.replicasOf(authority.volumeName())) {
            if (replica.getSpec().volumeId().equals(volumeId)) {
                Api.unlessRaceLost(() -> update(replica, plan, task.describing()));
            }
        }
        tasks.remove(volumeId, task);
    }

    /// A recovery can change a replica's node or the name of its volume, which its object cannot follow. That goes
    /// without its finalizer, so nothing takes it for an order, and is made again.
    private void dropIfMisfiled(Authority authority, Authority.Member member) {
        view.replica(member.replica())
                .filter(replica -> replica.getSpec().volumeId().equals(authority.volumeId()))
                .filter(replica -> !replica.getSpec().node().equals(member.node())
                        || !replica.getSpec().volume().equals(authority.volumeName()))
                .ifPresent(replica -> {
                    HasMetadata bare = Api.setFinalizers(client, replica, List.of());
                    client.resource(bare)
                            .lockResourceVersion(bare.getMetadata().getResourceVersion())
                            .delete();
                    client.resource(Replica.of(authority, member)).create();
                });
    }

    /// The plan may be stale, and an object that is made for a replica that has gone would stay. So the members
    /// come from a live read.
    private void createMissing(Authority planned) {
        if (planned.members().stream()
                .allMatch(member -> view.replica(member.replica()).isPresent())) {
            return;
        }
        Optional.ofNullable(client.resources(Volume.class)
                        .withName(planned.volumeName())
                        .get())
                .filter(volume -> !volume.released())
                .flatMap(Volume::authority)
                .ifPresent(live -> live.members().stream()
                        .filter(member -> view.replica(member.replica()).isEmpty())
                        .forEach(member -> Api.unlessRaceLost(
                                () -> client.resource(Replica.of(live, member)).create())));
    }

    private void update(Replica replica, Plan plan, boolean describing) {
        String name = replica.getMetadata().getName();
        Plan.ReplicaPhase phase = plan.replicas().get(name);
        if (plan.released() || plan.destroy().contains(name)) {
            ReplicaFinalizer.orderDeletion(client, replica);
        } else if (describing && phase != null && !replica.deletionOrdered()) {
            describe(
                    replica,
                    Words.same(phase, Replica.Phase.class),
                    plan.refusals().get(name));
        }
    }

    private void describe(Replica replica, Replica.Phase phase, @Nullable Notice refusal) {
        Replica.Status status = replica.statusOrEmpty();
        Optional<ReplicaReport> report = replica.report();
        String message = refusal != null
                ? refusal.message()
                : report.map(ReplicaReport::detail)
                        .filter(detail -> !detail.isEmpty())
                        .orElse(null);
        String kept = report.filter(facts -> facts.state() == StoreState.RETIRED)
                .map(facts -> Sizes.format(facts.keptBytes()))
                .orElse(null);
        if (phase != status.phase()
                || !Objects.equals(message, status.message())
                || !Objects.equals(kept, status.kept())) {
            Api.mergeStatus(client, replica, new Description(phase, message, kept));
        }
    }

    /// The operator's fields of a Replica's status.
    private record Description(
            Replica.Phase phase,
            @Nullable String message,
            @Nullable String kept) {}
}
