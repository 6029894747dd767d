package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.keelson.authority.maintenance.VolumeSummary;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Maintenance.DrainPhase;
import io.keelson.crds.Maintenance.EvacuationPhase;
import io.keelson.crds.Maintenance.UpgradePhase;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.kube.objects.Metadata;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.cluster.LatestPlans;
import io.keelson.operator.cluster.Orders;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Events;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Takes evacuations, drains and upgrades a step further, and shows how far they are in each StorageNode's
/// `status.maintenance`.
public final class MaintenanceController extends ClusterController {
    private final ClusterView view;
    private final LatestPlans plans;
    private final Events events;
    private final Workloads workloads;
    private final Evacuations evacuations;
    private final DrainWatch drains;
    private final RestartTurns turns;
    private final SyncGates gates;

    public MaintenanceController(ApiClient api, ClusterView view, LatestPlans plans, Events events, Clock clock) {
        super("look after evacuations, drains and upgrades", api, clock);
        this.view = view;
        this.plans = plans;
        this.events = events;
        workloads = new Workloads(api.client());
        evacuations = new Evacuations(api, view.replicas);
        drains = new DrainWatch(api, workloads, clock);
        turns = new RestartTurns(api, workloads, clock);
        gates = new SyncGates(api, workloads, clock);
        wakeOn(view.volumes, view.replicas, view.storageNodes, view.hosts);
        plans.onChange(this::wake);
        workloads.onChange(this::wake);
    }

    /// Work that is under way has many waits, and reads that are not watched, so it gets a round every second. So does
    /// a round that loses a race.
    @Override
    protected void round() {
        if (!workloads.areListed()) {
            repeatAfter(POLL_INTERVAL);
            return;
        }
        new FusePods(api, workloads).markCurrent();
        // These two let a person roll the agents even while a volume cannot be planned.
        boolean turnsTaken = Api.unlessRaceLost(turns::decide);
        gates.openSkipped(clock.now());
        boolean decided = plans.summaries(view.volumes.list())
                .map(volumes -> Api.unlessRaceLost(() -> decide(observe(volumes))))
                .orElse(false);
        pollIf(!(turnsTaken && decided && isIdle()));
    }

    private boolean isIdle() {
        return turns.isIdle()
                && gates.isIdle()
                && drains.isIdle()
                && workloads.pods(Guards.GUARD).stream().allMatch(Guards::holds)
                && view.storageNodes.list().stream()
                        .map(node -> node.statusOrEmpty().maintenanceOrNone().evacuation())
                        .allMatch(evacuation -> evacuation == null || evacuation.phase() == EvacuationPhase.Done);
    }

    private Round observe(List<VolumeSummary> volumes) {
        Map<String, StorageNode> nodes = byName(view.storageNodes);
        Map<String, Node> hosts = byName(view.hosts);
        var orders = new HashMap<String, NodeOrders>();
        nodes.forEach((name, node) -> orders.put(name, Orders.of(node, hosts.get(name))));
        return new Round(nodes, hosts, orders, volumes, unrecovered(), clock.now());
    }

    private Map<String, String> unrecovered() {
        Set<String> known = view.volumes.list().stream()
                .filter(volume -> !volume.recovering())
                .flatMap(volume -> volume.id().stream())
                .collect(Collectors.toSet());
        return view.replicas.list().stream()
                .filter(replica ->
                        !replica.deletionOrdered() && replica.statusOrEmpty().phase() != Replica.Phase.Retired)
                .map(Replica::getSpec)
                .filter(replica -> !known.contains(replica.volumeId()))
                .collect(Collectors.toMap(
                        Replica.Spec::node, Replica.Spec::volume, BinaryOperator.minBy(String::compareTo)));
    }

    /// Guards come last, since a cluster may refuse their pods.
    private void decide(Round round) {
        evacuations.deleteStores(round);
        Map<String, Maintenance.Upgrade> upgrades = gates.decide(round);
        Map<String, Maintenance.Drain> draining = drains.decide(round);
        round.nodes().forEach((name, node) -> {
            var evacuation = evacuations.progress(round, node).orElse(null);
            show(node, round.hosts().get(name), new Maintenance(evacuation, draining.get(name), upgrades.get(name)));
        });
        drains.guard(round, draining);
    }

    private void show(StorageNode node, @Nullable Node host, Maintenance next) {
        Maintenance before = node.statusOrEmpty().maintenanceOrNone();
        var patch = ApiClient.field("maintenance", next.equals(Maintenance.NONE) ? null : next);
        if (next.equals(before) || !Api.unlessRaceLost(() -> api.patchStatus(node, patch))) {
            return;
        }
        HasMetadata subject = host != null ? host : node;
        Maintenance.Drain drain = next.drain();
        if (drain != null && !drain.equals(before.drain()) && drain.phase() != DrainPhase.HandingOver) {
            events.raise(subject, drain.phase() == DrainPhase.Held, "Drain" + drain.phase(), drain.message());
        }
        Maintenance.Upgrade upgrade = next.upgrade();
        if (upgrade != null && !upgrade.equals(before.upgrade()) && upgrade.phase() == UpgradePhase.Stuck) {
            events.raise(subject, true, "UpgradeStuck", upgrade.message());
        }
        Maintenance.Evacuation was = before.evacuation();
        Maintenance.Evacuation now = next.evacuation();
        if (now != null && (was == null || was.phase() != now.phase())) {
            events.raise(node, now.phase() == EvacuationPhase.Blocked, "Evacuation" + now.phase(), now.message());
        }
    }

    private static <T extends HasMetadata> Map<String, T> byName(Informer<T> informer) {
        return informer.list().stream().collect(Collectors.toMap(Metadata::nameOf, object -> object));
    }
}
