package io.keelson.operator.maintenance;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetStatus;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.maintenance.Restarts;
import io.keelson.authority.maintenance.Restarts.Agent;
import io.keelson.authority.maintenance.Restarts.Group;
import io.keelson.authority.plan.Sightings;
import io.keelson.crds.Names;
import io.keelson.kube.Api;
import io.keelson.operator.controller.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Lets the DaemonSets of agents roll one after the other. The chart's policy `keelson-restarts` keeps each from
/// deleting a running agent that lacks a permit.
final class RestartTurns {
    private static final String PERMIT = Names.GROUP + "/may-restart";
    private static final String GROUP_LABEL = Names.GROUP + "/daemon-set";

    /// Helm changes the DaemonSets one by one, and the order depends on them all.
    private static final Duration SETTLING = Duration.ofSeconds(2);

    private final KubernetesClient client;
    private final Workloads workloads;
    private final Sightings<String> outdated;
    private boolean quiet;

    /// Its entry in the [MaintenanceRecord].
    record Entry(@Nullable String daemonSet) {}

    RestartTurns(KubernetesClient client, Workloads workloads, Clock clock) {
        this.client = client;
        this.workloads = workloads;
        outdated = new Sightings<>(clock::nanos);
    }

    /// Whether no DaemonSet waits for its turn or has it.
    boolean isIdle() {
        return workloads.agentSets().isEmpty()
                || (quiet
                        && workloads.agentSets().stream()
                                .map(RestartTurns::group)
                                .noneMatch(Group::outdated));
    }

    void decide() {
        List<Group> groups =
                workloads.agentSets().stream().map(RestartTurns::group).toList();
        Set<String> waiting =
                groups.stream().filter(Group::outdated).map(Group::name).collect(Collectors.toSet());
        outdated.observe(waiting);
        if (groups.isEmpty() || (quiet && waiting.isEmpty())) {
            return;
        }
        String holder = new MaintenanceRecord(client)
                .update(
                        "restarts",
                        Entry.class,
                        new Entry(null),
                        before -> new Entry(
                                Restarts.turn(before.daemonSet(), groups).orElse(null)))
                .daemonSet();
        List<Pod> pods = workloads.pods("agent");
        List<Agent> agents = pods.stream().map(RestartTurns::agent).toList();
        Set<String> permits = groups.stream()
                .filter(group -> group.name().equals(holder) && outdated.hasLasted(group.name(), SETTLING))
                .findFirst()
                .map(group -> Restarts.permits(group, agents))
                .orElse(Set.of());
        pods.forEach(pod -> permit(pod, permits.contains(pod.getMetadata().getName())));
        quiet = holder == null && agents.stream().noneMatch(Agent::permitted);
    }

    /// The change also makes the DaemonSet try again at once.
    private void permit(Pod pod, boolean permitted) {
        if (permitted != isPermitted(pod)) {
            var annotations = Collections.<String, @Nullable String>singletonMap(PERMIT, permitted ? "true" : null);
            Api.unlessRaceLost(() -> Api.mergeIfUnchanged(client, pod, Map.of("annotations", annotations), Map.of()));
        }
    }

    private static boolean isPermitted(Pod pod) {
        return !Workloads.annotation(pod, PERMIT).isEmpty();
    }

    private static Group group(DaemonSet set) {
        DaemonSetStatus status = set.getStatus();
        return new Group(
                set.getMetadata().getName(),
                count(status.getUpdatedNumberScheduled()) < count(status.getCurrentNumberScheduled())
                        || count(status.getNumberMisscheduled()) > 0,
                count(status.getNumberAvailable()) >= count(status.getDesiredNumberScheduled()));
    }

    private static int count(@Nullable Integer figure) {
        return requireNonNullElse(figure, 0);
    }

    private static Agent agent(Pod pod) {
        Optional<String> node = Optional.ofNullable(pod.getSpec().getNodeName());
        return new Agent(
                pod.getMetadata().getName(),
                pod.getMetadata().getLabels().getOrDefault(GROUP_LABEL, ""),
                node.or(() -> intendedNode(pod)).orElse(""),
                Workloads.is(pod, "Ready") && !pod.isMarkedForDeletion(),
                node.isPresent(),
                isPermitted(pod));
    }

    /// A DaemonSet ties each pod to its node by an affinity for that name.
    private static Optional<String> intendedNode(Pod pod) {
        return Optional.ofNullable(pod.getSpec().getAffinity())
                .map(Affinity::getNodeAffinity)
                .map(NodeAffinity::getRequiredDuringSchedulingIgnoredDuringExecution)
                .stream()
                .flatMap(selector -> selector.getNodeSelectorTerms().stream())
                .flatMap(term -> term.getMatchFields().stream())
                .flatMap(field -> field.getValues().stream())
                .findFirst();
    }
}
