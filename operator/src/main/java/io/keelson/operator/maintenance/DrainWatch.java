package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.authority.Drains;
import io.keelson.authority.Drains.Drain;
import io.keelson.authority.Drains.Verdict;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Maintenance.DrainPhase;
import io.keelson.crds.Words;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/// Notices drains, has [Drains] judge them, and takes the guard off each node that may go.
final class DrainWatch {
    /// A handover that takes longer is not worth the wait: without one, the node's end is only a pause.
    private static final Duration HANDOVER_PATIENCE = Duration.ofSeconds(15);

    /// A drained node gets its guard back for lasting trouble, not for each election.
    private static final Duration RELAPSE = Duration.ofSeconds(10);

    private final KubernetesClient client;
    private final Guards guards;
    private final Spells draining = new Spells();
    private final Spells held = new Spells();
    private Map<String, Verdict> verdicts = Map.of();
    private boolean quiet;

    /// The ledger's entry, by node.
    record Entry(Map<String, Drain> nodes) {}

    DrainWatch(KubernetesClient client, Workloads workloads) {
        this.client = client;
        this.guards = new Guards(client, workloads);
    }

    /// What each node that is being drained is to show.
    Map<String, Maintenance.Drain> decide(Round round) {
        Set<String> begun = select(storing(round), node -> round.isCordoned(node) && guards.missesLookout(node));
        draining.observe(begun, round.now());
        if (!quiet || round.nodes().keySet().stream().anyMatch(round::isCordoned)) {
            quiet = new Ledger(client)
                    .update("drains", Entry.class, new Entry(Map.of()), before -> judge(round, begun, before))
                    .nodes()
                    .isEmpty();
        }
        held.observe(select(verdicts.keySet(), this::isHeld), round.now());
        var shown = new HashMap<String, Maintenance.Drain>();
        verdicts.forEach((node, verdict) -> shown.put(node, show(round, node, verdict)));
        return shown;
    }

    /// @param drains as [#decide] gave them
    void guard(Round round, Map<String, Maintenance.Drain> drains) {
        Set<String> storing = storing(round);
        Set<String> allowed = drains.entrySet().stream()
                .filter(drain -> drain.getValue().phase() == DrainPhase.Allowed)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
        guards.keep(round, storing, select(storing, node -> !allowed.contains(node)));
    }

    private Entry judge(Round round, Set<String> begun, Entry before) {
        var drains = new HashMap<>(before.nodes());
        // Another operator may have seen the cordon first, so only a live read ends a drain.
        drains.keySet()
                .removeIf(node -> !round.isCordoned(node)
                        && !Orders.isCordoned(client.nodes().withName(node).get()));
        begun.forEach(node -> drains.putIfAbsent(node, Drain.BEGUN));
        Set<String> patient =
                select(drains.keySet(), node -> begun.contains(node) && !draining.hasLasted(node, HANDOVER_PATIENCE));
        Set<String> running = select(round.nodes().keySet(), round::isRunning);
        verdicts = Drains.decide(drains, patient, round.orders(), running, round.volumes(), round.now());
        verdicts.forEach((node, verdict) -> drains.put(node, verdict.drain()));
        return new Entry(drains);
    }

    private Maintenance.Drain show(Round round, String name, Verdict verdict) {
        Optional<Maintenance.Drain> stillAllowed = round.node(name)
                .map(node -> node.statusOrEmpty().maintenanceOrNone().drain())
                .filter(shown -> shown.phase() == DrainPhase.Allowed)
                .filter(_ -> verdict.drain().released() && isHeld(name) && !held.hasLasted(name, RELAPSE));
        return stillAllowed.orElseGet(() -> new Maintenance.Drain(
                Words.same(verdict.phase(), DrainPhase.class),
                verdict.message(),
                verdict.phase() == Drains.Phase.ALLOWED ? null : Guards.guardOn(name)));
    }

    private boolean isHeld(String node) {
        Verdict verdict = verdicts.get(node);
        return verdict != null && verdict.phase() == Drains.Phase.HELD;
    }

    /// An only node has no "elsewhere", and its drain would evict the operator that must release it.
    private static Set<String> storing(Round round) {
        return round.volumes().stream()
                .flatMap(volume -> volume.authority().members().stream())
                .map(Authority.Member::node)
                .filter(node -> round.hosts().size() > 1 && round.hosts().containsKey(node))
                .collect(Collectors.toSet());
    }

    private static Set<String> select(Set<String> nodes, Predicate<String> wanted) {
        return nodes.stream().filter(wanted).collect(Collectors.toSet());
    }
}
