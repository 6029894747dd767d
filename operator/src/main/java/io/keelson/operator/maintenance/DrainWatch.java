package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.authority.maintenance.Drains;
import io.keelson.authority.maintenance.Drains.Verdict;
import io.keelson.authority.plan.Sightings;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Maintenance.DrainPhase;
import io.keelson.crds.Words;
import io.keelson.kube.Informer;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.cluster.Orders;
import io.keelson.operator.cluster.Taints;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.maintenance.Cordons.Cordon;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Follows the cordoned nodes, has [Drains] judge them, and lets the guard of one that may go be evicted.
final class DrainWatch {
    /// A handover that takes longer is not worth the wait: without one, the node's end is only a pause.
    private static final Duration HANDOVER_TIMEOUT = Duration.ofSeconds(15);

    /// A drained node gets its guard back for lasting trouble, not for each election.
    private static final Duration RELAPSE = Duration.ofSeconds(10);

    /// Time for an eviction that was under way when its offer was closed.
    private static final Duration WITHDRAWAL = Duration.ofSeconds(2);

    /// A drain that picks its pods may show no sign, and must not wait for ever. So a cordon this long counts as one.
    private static final Duration LONG_CORDON = Duration.ofHours(1);

    private final ApiClient api;
    private final Workloads workloads;
    private final EvictionWatch evictions;
    private final Sightings<String> cordoned;
    private final Sightings<String> held;
    private final Sightings<String> withdrawn;
    private final Map<String, Verdict> verdicts = new HashMap<>();
    private Cordons cordons = Cordons.NONE;
    private Map<String, Pod> guards = Map.of();
    private List<PodDisruptionBudget> offerBudgets = List.of();
    private boolean quiet;

    DrainWatch(ApiClient api, Workloads workloads, Clock clock) {
        this.api = api;
        this.workloads = workloads;
        cordoned = new Sightings<>(clock::nanos);
        held = new Sightings<>(clock::nanos);
        withdrawn = new Sightings<>(clock::nanos);
        evictions = new EvictionWatch(api.client());
    }

    /// What each node that is being drained is to show.
    Map<String, Maintenance.Drain> decide(Round round) {
        Set<String> nodes = select(round.nodes().keySet(), node -> keepsGuards(round) && round.isCordoned(node));
        cordoned.observe(nodes);
        Set<String> begun = cordons.select(Cordon::begun);
        var signs = new HashSet<>(evictions.lookingDrained(select(nodes, node -> !begun.contains(node))));
        signs.addAll(select(nodes, node -> Taints.announceRemoval(round.hosts().get(node))));
        signs.addAll(select(nodes, node -> cordoned.hasLasted(node, LONG_CORDON)));
        offerBudgets = workloads.budgets(Guards.OFFER);
        guards = Map.of();
        if (!quiet || !nodes.isEmpty() || !offerBudgets.isEmpty()) {
            guards = workloads.readGuards();
            cordons = new MaintenanceRecord(api)
                    .update("drains", Cordons.class, Cordons.NONE, before -> advance(round, nodes, signs, before));
            quiet = cordons.equals(Cordons.NONE);
        }
        held.observe(select(verdicts.keySet(), node -> is(node, Drains.Phase.HELD)));
        var shown = new HashMap<String, Maintenance.Drain>();
        verdicts.forEach((node, verdict) -> {
            Cordon cordon = cordons.nodes().getOrDefault(node, Cordon.NEW);
            if (cordon.begun()) {
                shown.put(node, show(round, node, cordon, verdict));
            }
        });
        return shown;
    }

    /// Whether no node is cordoned, and nothing is left of an earlier drain.
    boolean isIdle() {
        return quiet && offerBudgets.isEmpty();
    }

    /// @param drains as [#decide] gave them
    void guard(Round round, Map<String, Maintenance.Drain> drains) {
        Stream<String> withMembers = round.volumes().stream()
                .flatMap(volume -> volume.authority().members().stream())
                .map(Authority.Member::node);
        Set<String> guarded = Stream.concat(withMembers, round.unrecovered().keySet().stream())
                .filter(node -> keepsGuards(round) && round.hosts().containsKey(node))
                .filter(node -> !drains.containsKey(node) || drains.get(node).phase() != DrainPhase.Allowed)
                .collect(Collectors.toSet());
        workloads.guardTemplate().ifPresent(template -> {
            var keeper = new Guards(api, workloads, template);
            keeper.apply(cordons.offer(), guards.values(), offerBudgets);
            keeper.keep(round, guarded);
        });
    }

    /// An only node has no "elsewhere", and its drain would evict the operator that must release it.
    private boolean keepsGuards(Round round) {
        return round.hosts().size() > 1 && workloads.guardTemplate().isPresent();
    }

    private Cordons advance(Round round, Set<String> seen, Set<String> signs, Cordons before) {
        // Another operator may have seen the cordon first, so only a live read ends a drain.
        var nodes = new HashSet<>(seen);
        nodes.addAll(select(
                before.nodes().keySet(), node -> !seen.contains(node) && keepsGuards(round) && isCordonedLive(node)));
        Cordons now = before.observe(nodes, signs, guards);
        Set<String> released = now.select(Cordon::released);
        Set<String> running = select(round.nodes().keySet(), round::isRunning);
        var drains = new Drains(released, round.orders(), running, round.volumes(), round.unrecovered());
        verdicts.clear();
        nodes.forEach(node -> verdicts.put(node, drains.judge(node, !cordoned.hasLasted(node, HANDOVER_TIMEOUT))));
        Set<String> allowed = select(nodes, node -> !released.contains(node) && is(node, Drains.Phase.ALLOWED));
        return now.offerTo(allowed, guards, isWithdrawn(before.offer()));
    }

    private boolean isCordonedLive(String node) {
        return api.get(Node.class, node).filter(Orders::isCordoned).isPresent();
    }

    private boolean isWithdrawn(Offer offer) {
        boolean closed = !offer.open() && guards.values().stream().allMatch(guard -> Guards.reflects(guard, offer));
        withdrawn.observe(closed ? Set.of(offer.id()) : Set.of());
        return closed && (offer.equals(Offer.NONE) || withdrawn.hasLasted(offer.id(), WITHDRAWAL));
    }

    private Maintenance.Drain show(Round round, String name, Cordon cordon, Verdict verdict) {
        String guard = Guards.guardOn(name);
        if (verdict.phase() == Drains.Phase.ALLOWED) {
            String waiting =
                    "No volume needs " + name + ". A drain of it passes when its turn comes, in a few seconds.";
            return cordon.released()
                    ? new Maintenance.Drain(DrainPhase.Allowed, verdict.message(), null, List.of())
                    : new Maintenance.Drain(DrainPhase.HandingOver, waiting, guard, List.of());
        }
        Optional<Maintenance.Drain> stillAllowed = round.node(name)
                .map(node -> node.statusOrEmpty().maintenanceOrNone().drain())
                .filter(shown -> shown.phase() == DrainPhase.Allowed)
                .filter(_ -> cordon.released() && !held.hasLasted(name, RELAPSE));
        return stillAllowed.orElseGet(() -> new Maintenance.Drain(
                Words.same(verdict.phase(), DrainPhase.class), verdict.message(), guard, verdict.displaced()));
    }

    private boolean is(String node, Drains.Phase phase) {
        Verdict verdict = verdicts.get(node);
        return verdict != null && verdict.phase() == phase;
    }

    private static Set<String> select(Set<String> nodes, Predicate<String> wanted) {
        return nodes.stream().filter(wanted).collect(Collectors.toSet());
    }

    /// Tells a drain from a mere cordon by the node's other pods, since an eviction that a budget refuses leaves no
    /// trace. A cordoned node that is empty looks drained too, so this may start moves, but lets no node go.
    private static final class EvictionWatch {
        private static final long LIST_SECONDS = 5;
        private static final String EVICTED = "EvictionByEvictionAPI";

        private final KubernetesClient client;
        private final Map<String, Watched> watched = new HashMap<>();

        private record Watched(Informer<Pod> pods, CompletableFuture<Void> listed, AtomicBoolean evicted) {
            boolean looksDrained() {
                // On a copy, so that the next round can wait again.
                listed.copy().orTimeout(LIST_SECONDS, TimeUnit.SECONDS).join();
                return evicted.get() || pods.list().stream().noneMatch(EvictionWatch::awaitsEviction);
            }
        }

        EvictionWatch(KubernetesClient client) {
            this.client = client;
        }

        /// Watches the pods of these nodes, and no others, until the next call.
        Set<String> lookingDrained(Set<String> nodes) {
            watched.forEach((node, watch) -> {
                if (!nodes.contains(node)) {
                    watch.pods().shared().close();
                }
            });
            watched.keySet().retainAll(nodes);
            nodes.forEach(node -> watched.computeIfAbsent(node, this::watch));
            return watched.entrySet().stream()
                    .filter(entry -> entry.getValue().looksDrained())
                    .map(Map.Entry::getKey)
                    .collect(Collectors.toSet());
        }

        private Watched watch(String node) {
            var pods = Informer.of(client.pods().inAnyNamespace().withField("spec.nodeName", node));
            var evicted = new AtomicBoolean();
            pods.listen((_, pod) -> evicted.compareAndSet(false, Conditions.isDisrupted(pod, EVICTED)), _ -> {});
            return new Watched(pods, pods.start(), evicted);
        }

        /// A drain leaves static pods and those of DaemonSets, and one that tolerates the cordon may be back already.
        private static boolean awaitsEviction(Pod pod) {
            return !pod.isMarkedForDeletion()
                    && !Conditions.hasEnded(pod)
                    && !Taints.tolerate(pod.getSpec().getTolerations(), Taints.CORDON)
                    && pod.getMetadata().getOwnerReferences().stream()
                            .noneMatch(owner ->
                                    Set.of("DaemonSet", "Node", "PodTemplate").contains(owner.getKind()));
        }
    }
}
