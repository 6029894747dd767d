package io.keelson.operator.maintenance;

import static io.keelson.kube.objects.Metadata.annotationOf;
import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.keelson.authority.maintenance.Restarts;
import io.keelson.authority.maintenance.Restarts.Lag;
import io.keelson.authority.plan.Sightings;
import io.keelson.crds.Condition;
import io.keelson.crds.Maintenance;
import io.keelson.crds.Maintenance.UpgradePhase;
import io.keelson.crds.Names;
import io.keelson.kube.Api;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/// Makes a new agent's pod ready once its replicas are in sync, which is what its DaemonSet waits for before the
/// next. That is never taken back: a DaemonSet replaces all its unready old pods at once.
final class SyncGates {
    private static final String GATE = Names.GROUP + "/in-sync";
    private static final String SKIP = Names.GROUP + "/skip-sync";
    private static final String RUNNING = "ContainersReady";

    /// Ample for an agent to open its stores and reach its peers.
    private static final Duration START = Duration.ofSeconds(30);

    private final ApiClient api;
    private final Workloads workloads;

    /// By the UID of a pod.
    private final Sightings<String> creations;
    private final Sightings<String> starts;

    SyncGates(ApiClient api, Workloads workloads, Clock clock) {
        this.api = api;
        this.workloads = workloads;
        creations = new Sightings<>(clock::nanos);
        starts = new Sightings<>(clock::nanos);
    }

    /// Returns what each node that is still waited for is to show.
    Map<String, Maintenance.Upgrade> decide(Round round) {
        creations.observe(workloads.pods("agent").stream().map(SyncGates::uid).toList());
        starts.observe(waiting().stream().map(SyncGates::uid).toList());
        var shown = new HashMap<String, Maintenance.Upgrade>();
        for (Pod pod : waiting()) {
            if (!isSkipped(pod)) {
                Optional<Maintenance.Upgrade> wait = lag(round, pod).map(lag -> show(pod, lag));
                wait.ifPresent(upgrade -> shown.put(pod.getSpec().getNodeName(), upgrade));
                Api.unlessRaceLost(() -> write(pod, wait, round.now()));
            }
        }
        return shown;
    }

    /// It takes no knowledge of the volumes, so it is a way out when that is lacking too.
    void openSkipped(Instant now) {
        waiting().stream()
                .filter(SyncGates::isSkipped)
                .forEach(pod -> Api.unlessRaceLost(() -> write(pod, Optional.empty(), now)));
    }

    boolean isIdle() {
        return waiting().isEmpty();
    }

    private List<Pod> waiting() {
        return workloads.pods("agent").stream()
                .filter(pod -> pod.getSpec().getReadinessGates().stream()
                        .anyMatch(gate -> GATE.equals(gate.getConditionType())))
                .filter(pod ->
                        Conditions.holds(pod, RUNNING) && !Conditions.holds(pod, GATE) && !pod.isMarkedForDeletion())
                .toList();
    }

    private static boolean isSkipped(Pod pod) {
        return annotationOf(pod, SKIP).map(Boolean::parseBoolean).orElse(false);
    }

    private static String uid(Pod pod) {
        return pod.getMetadata().getUid();
    }

    private Optional<Lag> lag(Round round, Pod pod) {
        Instant created = Instant.parse(pod.getMetadata().getCreationTimestamp());
        String name = pod.getSpec().getNodeName();
        return round.isRunning(name)
                ? Restarts.lag(name, creations.began(uid(pod), created, round.now()), round.volumes())
                : Optional.of(new Lag(false, "The agent on " + name + " has not registered. Its log may say why."));
    }

    private Maintenance.Upgrade show(Pod pod, Lag lag) {
        if (lag.advancing() || !starts.hasLasted(uid(pod), START)) {
            return new Maintenance.Upgrade(UpgradePhase.Syncing, lag.message());
        }
        String message = "%s To go on regardless: kubectl annotate -n %s pod %s %s=true"
                .formatted(lag.message(), pod.getMetadata().getNamespace(), nameOf(pod), SKIP);
        return new Maintenance.Upgrade(UpgradePhase.Stuck, message);
    }

    private void write(Pod pod, Optional<Maintenance.Upgrade> wait, Instant now) {
        String message = wait.map(Maintenance.Upgrade::message).orElse("An upgrade need not wait for this node.");
        if (Conditions.of(pod, GATE).map(PodCondition::getMessage).equals(Optional.of(message))) {
            return;
        }
        String reason = wait.map(upgrade -> upgrade.phase().name()).orElse("InSync");
        api.patchStatus(pod, Conditions.patch(pod, Condition.of(GATE, wait.isEmpty(), reason, message, now)));
    }
}
