package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.authority.maintenance.VolumeSummary;
import io.keelson.authority.plan.NodeOrders;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Maintenance.DrainPhase;
import io.keelson.crds.Maintenance.EvacuationPhase;
import io.keelson.crds.Maintenance.UpgradePhase;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.operator.claims.Notices;
import io.keelson.operator.claims.SharedWatches;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Runs the controllers of this package, and shows what they decide in each StorageNode's `status.maintenance`.
public final class MaintenanceController {
    private final KubernetesClient client;
    private final SharedWatches watches;
    private final Standings standings;
    private final SharedIndexInformer<Replica> replicas;
    private final Notices.Sink events;
    private final Workloads workloads;
    private final Evacuations evacuations;
    private final DrainWatch drains;
    private final RestartTurns turns;
    private final SyncGates gates;

    /// @param wake asks for a pass over the named volume
    public MaintenanceController(
            KubernetesClient client,
            SharedWatches watches,
            Standings standings,
            SharedIndexInformer<Replica> replicas,
            Consumer<String> wake,
            Notices.Sink events) {
        this.client = client;
        this.watches = watches;
        this.standings = standings;
        this.replicas = replicas;
        this.events = events;
        Function<String, Optional<Replica>> named =
                name -> Optional.ofNullable(replicas.getStore().getByKey(name));
        workloads = new Workloads(client);
        evacuations = new Evacuations(client, named);
        drains = new DrainWatch(client, workloads);
        turns = new RestartTurns(client, workloads);
        gates = new SyncGates(client, workloads);
        Api.listen(watches.volumes(), (_, _) -> {}, standings::forget);
        Api.listen(
                watches.storageNodes(),
                (before, node) -> concerned(before, node)
                        .flatMap(name -> named.apply(name).stream())
                        .forEach(replica -> wake.accept(replica.getSpec().volume())),
                _ -> {});
        Consumer<Node> wakeAll = host -> {
            if (watches.storageNodes().getStore().getByKey(host.getMetadata().getName()) != null) {
                watches.volumes().getStore().listKeys().forEach(wake);
            }
        };
        Api.listen(
                watches.nodes(),
                (before, host) -> {
                    if (before == null || Orders.isCordoned(before) != Orders.isCordoned(host)) {
                        wakeAll.accept(host);
                    }
                },
                wakeAll);
    }

    /// The replicas whose moves a change of this node may start or end.
    private static Stream<String> concerned(@Nullable StorageNode before, StorageNode node) {
        StorageNode earlier = before == null ? node : before;
        return Stream.of(earlier, node)
                .map(each -> each.statusOrEmpty().maintenanceOrNone())
                .flatMap(each -> Stream.concat(each.moving().stream(), each.displaced().stream()))
                .distinct();
    }

    /// Call it every second. A round that loses a race is made again by the next.
    public void tick() {
        if (workloads.areListed()) {
            new FusePods(client, workloads).markCurrent();
            // These two let a person roll the agents even while a volume cannot be planned.
            Api.unlessRaceLost(turns::decide);
            gates.openSkipped();
            standings
                    .of(watches.volumes().getStore().list())
                    .ifPresent(volumes -> Api.unlessRaceLost(() -> decide(observe(volumes))));
        }
    }

    private Round observe(List<VolumeSummary> volumes) {
        Map<String, StorageNode> nodes = byName(watches.storageNodes());
        Map<String, Node> hosts = byName(watches.nodes());
        var orders = new HashMap<String, NodeOrders>();
        nodes.forEach((name, node) -> orders.put(name, Orders.of(node, hosts.get(name))));
        return new Round(nodes, hosts, orders, volumes, unrecovered(), Instant.now());
    }

    private Map<String, String> unrecovered() {
        Set<String> known = watches.volumes().getStore().list().stream()
                .filter(volume -> !volume.recovering())
                .flatMap(volume -> volume.id().stream())
                .collect(Collectors.toSet());
        return replicas.getStore().list().stream()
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
        round.nodes()
                .forEach((name, node) -> show(
                        node,
                        round.hosts().get(name),
                        new Maintenance(
                                evacuations.progress(round, node).orElse(null),
                                draining.get(name),
                                upgrades.get(name))));
        drains.guard(round, draining);
    }

    private void show(StorageNode node, @Nullable Node host, Maintenance next) {
        Maintenance before = node.statusOrEmpty().maintenanceOrNone();
        var patch = Collections.<String, @Nullable Maintenance>singletonMap(
                "maintenance", next.equals(Maintenance.NONE) ? null : next);
        if (next.equals(before) || !Api.unlessRaceLost(() -> Api.mergeStatusIfUnchanged(client, node, patch))) {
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
        announce(node, before.evacuation(), next.evacuation());
    }

    private void announce(
            StorageNode node, Maintenance.@Nullable Evacuation before, Maintenance.@Nullable Evacuation next) {
        if (next != null && (before == null || before.phase() != next.phase())) {
            events.raise(node, next.phase() == EvacuationPhase.Blocked, "Evacuation" + next.phase(), next.message());
        }
    }

    private static <T extends HasMetadata> Map<String, T> byName(SharedIndexInformer<T> informer) {
        return informer.getStore().list().stream()
                .collect(Collectors.toMap(object -> object.getMetadata().getName(), object -> object));
    }
}
