package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.Words;
import io.keelson.kube.Api;
import io.keelson.kube.Outage;
import io.keelson.kube.OwnWrites;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.cluster.LatestPlans;
import io.keelson.operator.cluster.NodeInventory;
import io.keelson.operator.cluster.ProvisionedSpace;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Events;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// One pass over a volume: observe, plan, write the status once, and only then act on the rest of the plan.
public final class VolumeReconciler extends Controller<Volume> implements Cleaner<Volume> {
    /// More would only queue in the API server, where they can no longer take in newer facts.
    private static final int PASSES_AT_ONCE = 12;

    /// After a lost race a watch event comes sooner than this.
    private static final Duration RETRY = Duration.ofMillis(100);

    /// No change to a PersistentVolume or a CRD wakes a volume, so a deletion that is held back looks again.
    private static final Duration DELETION_POLL = Duration.ofSeconds(2);

    /// A volume that stays for its snapshots may do so for years, and each of them wakes it when it goes.
    private static final Duration DISCARDED_POLL = Duration.ofMinutes(1);

    public final LatestPlans latestPlans;
    public final ElectionCounts elections = new ElectionCounts();
    private final ClusterView view;
    private final ProvisionedSpace space;
    private final Planning planning;
    private final LineageRequests lineages;
    private final ReplicaWriter replicaWriter;
    private final Events events;
    private final ApiWriteThrottle throttle;
    private final OwnWrites ownWrites = new OwnWrites(clock::monotonic);
    private final Outage outage = new Outage("update volumes");
    private final Set<String> toldOfFormat = ConcurrentHashMap.newKeySet();

    /// @param finished the Volume object may go
    private record Outcome(boolean finished, @Nullable Duration lookAgainIn) {}

    /// @param eventSender one of its own, since its Events wait for its other writes
    public VolumeReconciler(
            ApiClient api,
            ClusterView view,
            NodeInventory inventory,
            Planning planning,
            ReplicaWriter replicaWriter,
            Executor eventSender,
            Clock clock) {
        super("update volumes", view.volumes, api, clock);
        this.view = view;
        this.planning = planning;
        this.replicaWriter = replicaWriter;
        space = inventory.space;
        throttle = new ApiWriteThrottle(clock, this::wake);
        latestPlans = new LatestPlans(view.volumes, clock);
        lineages = new LineageRequests(api, view);
        events = new Events(api.client(), clock, eventSender, throttle::holdsBack);
        new VolumeTriggers(view, inventory, this::wake).listen();
        view.volumes.onDelete(elections::forget);
    }

    @Override
    protected int workers() {
        return PASSES_AT_ONCE;
    }

    @Override
    protected void pass(Volume volume) {
        requeue(volume, attempt(volume).lookAgainIn());
    }

    /// Only a fault of the operator's own gets here. The SDK logs its trace, and tries again within a second.
    @Override
    protected void afterFailure(Volume volume, RuntimeException failure) {
        throw failure;
    }

    /// A volume that is being deleted may be held back for long, and needs its failovers meanwhile.
    @Override
    public DeleteControl cleanup(Volume volume, Context<Volume> context) {
        Outcome outcome = attempt(volume);
        if (outcome.finished()) {
            return DeleteControl.defaultDelete();
        }
        Duration poll = volume.discarded() && !volume.released() ? DISCARDED_POLL : DELETION_POLL;
        requeue(volume, Collections.min(List.of(requireNonNullElse(outcome.lookAgainIn(), poll), poll)));
        return DeleteControl.noFinalizerRemoval();
    }

    private Outcome attempt(Volume volume) {
        if (ownWrites.hasReplaced(volume)) {
            return new Outcome(false, RETRY);
        }
        if (volume.getStatus() == null && !volume.isMarkedForDeletion() && !throttle.admits(nameOf(volume))) {
            return new Outcome(false, null);
        }
        try {
            return advance(volume);
        } catch (KubernetesClientException failure) {
            if (!Api.lostRace(failure)) {
                outage.failed(failure);
            }
            return new Outcome(false, RETRY);
        }
    }

    private Outcome advance(Volume volume) {
        List<Replica> replicas = view.replicasByVolume.get(nameOf(volume));
        boolean marked = volume.isMarkedForDeletion();
        boolean deletionsMeant =
                (marked || replicas.stream().anyMatch(Replica::isMarkedForDeletion)) && !api.crdsTerminating();
        if (marked && !deletionsMeant) {
            return new Outcome(true, null);
        }
        if (volume.authority().map(Authority::format).orElse(0) > Authority.FORMAT) {
            // Even an unchanged authority would lose the fields that this version does not know (P8).
            announceNewerFormat(volume);
            return new Outcome(false, null);
        }
        boolean mayHaveData = volume.id().isPresent() || volume.recovering();
        Optional<String> claim = marked && mayHaveData && !volume.released() && !volume.discarded()
                ? Requests.persistentVolumeNaming(api, volume)
                : Optional.empty();
        if (marked && claim.isEmpty() && (volume.id().isEmpty() || volume.recovering())) {
            // It never had stores, or has lost its authority (A9): then they stay until a person deletes their
            // Replicas.
            return new Outcome(true, null);
        }
        Function<String, Optional<String>> owners =
                name -> view.replicas.get(name).map(replica -> replica.getSpec().volumeId());
        VolumeRequest request = Requests.of(
                volume, replicas, deletionsMeant, claim.isPresent(), owners, lineages.of(volume), view::holdersOf);
        planning.unlistedStores(volume, request, replicas).forEach(api::createIfAbsent);
        Plan plan = decide(volume, request, replicas);
        boolean postponing = throttle.postpones(nameOf(volume));
        Optional<Condition> obstacle = claim.map(name -> Statuses.stillClaimed(name, clock.now()));
        record(volume, plan, postponing, obstacle.or(() -> absentNodes(plan)));
        throttle.passed(volume, plan);
        latestPlans.note(plan);
        replicaWriter.follow(nameOf(volume), plan, !postponing);
        return new Outcome(plan.released() && storesGone(volume), plan.lookAgainIn());
    }

    private Plan decide(Volume volume, VolumeRequest request, List<Replica> replicas) {
        Plan plan = planning.plan(volume, request, replicas, view.storageNodes.list());
        return plan.reinstates() ? planning.plan(volume, request, replicas, api.list(StorageNode.class)) : plan;
    }

    /// Throws unless the API server holds the plan's authority afterwards, as far as this pass has seen.
    private void record(Volume volume, Plan plan, boolean postponing, Optional<Condition> obstacle) {
        Optional<Authority> authority = Optional.ofNullable(plan.authority());
        boolean written = false;
        try {
            List<Replica> replicas = view.replicasByVolume.get(nameOf(volume));
            VolumeStatus status =
                    Statuses.of(volume, plan, replicas, authority.flatMap(view::attachment), obstacle, clock.now());
            if (!status.equals(volume.getStatus()) && !(postponing && Statuses.canWait(volume, plan, status))) {
                // It carries the resourceVersion that the plan was made from (A1).
                ownWrites.note(
                        volume, api.client().resource(volume.withStatus(status)).updateStatus());
                written = true;
                outage.succeeded();
                announce(volume, plan, status);
                elections.count(volume, plan);
            }
        } finally {
            if (authority.isPresent()) {
                space.settle(authority.get(), written);
            }
        }
    }

    /// @param volume as it was before `status` was written
    private void announce(Volume volume, Plan plan, VolumeStatus status) {
        Volume written = volume.withStatus(status);
        for (Notice notice : plan.events()) {
            events.raise(written, notice.reason().warning(), Words.camelCase(notice.reason()), notice.message());
        }
        Events.newObstacles(volume.conditions(), status.conditions())
                .forEach(condition -> events.raise(written, true, condition.reason(), condition.message()));
    }

    private void announceNewerFormat(Volume volume) {
        if (toldOfFormat.add(volume.getMetadata().getUid())) {
            String message =
                    "A newer version of Keelson wrote this volume's authority, so this operator leaves it alone. Upgrade the operator.";
            events.raise(volume, true, Words.camelCase(Reason.NEWER_FORMAT), message);
        }
    }

    private Optional<Condition> absentNodes(Plan plan) {
        List<String> nodes = plan.destroy().stream()
                .flatMap(name -> view.replicas.get(name).stream())
                .map(replica -> replica.getSpec().node())
                .filter(name -> view.storageNodes
                        .get(name)
                        .flatMap(node -> node.statusOrEmpty().ready())
                        .filter(ready -> !ready.holds())
                        .isPresent())
                .distinct()
                .sorted()
                .toList();
        return plan.released() && !nodes.isEmpty()
                ? Optional.of(Statuses.waitingForNodes(nodes, clock.now()))
                : Optional.empty();
    }

    private boolean storesGone(Volume volume) {
        String name = nameOf(volume);
        return view.replicasByVolume.get(name).stream().noneMatch(volume::owns)
                && Api.list(api.client().resources(Replica.class).withLabel(Names.VOLUME_LABEL, name)).stream()
                        .noneMatch(volume::owns);
    }
}
