package io.keelson.operator.maintenance;

import static io.keelson.kube.objects.Metadata.annotationOf;
import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetStatus;
import io.keelson.authority.maintenance.Restarts;
import io.keelson.authority.maintenance.Restarts.Agent;
import io.keelson.authority.maintenance.Restarts.Group;
import io.keelson.authority.plan.Sightings;
import io.keelson.crds.Names;
import io.keelson.kube.Api;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Lets the DaemonSets of agents roll one after the other. The chart's policy `keelson-restarts` keeps each from
/// deleting a running agent that lacks a permit.
final class RestartTurns {
    private static final String PERMIT = Names.GROUP + "/may-restart";
    private static final String GROUP_LABEL = Names.GROUP + "/daemon-set";

    /// Helm changes the DaemonSets one by one, and the order depends on them all.
    private static final Duration SETTLING = Duration.ofSeconds(2);

    private final ApiClient api;
    private final Workloads workloads;
    private final Sightings<String> outdated;
    private boolean quiet;

    /// Its entry in the [MaintenanceRecord].
    record Entry(@Nullable String daemonSet) {}

    RestartTurns(ApiClient api, Workloads workloads, Clock clock) {
        this.api = api;
        this.workloads = workloads;
        outdated = new Sightings<>(clock::nanos);
    }

    /// Whether no DaemonSet waits for its turn or has it.
    boolean isIdle() {
        List<Group> groups = groups();
        return groups.isEmpty() || (quiet && groups.stream().noneMatch(Group::outdated));
    }

    void decide() {
        List<Group> groups = groups();
        Set<String> waiting =
                groups.stream().filter(Group::outdated).map(Group::name).collect(Collectors.toSet());
        outdated.observe(waiting);
        if (groups.isEmpty() || (quiet && waiting.isEmpty())) {
            return;
        }
        UnaryOperator<Entry> nextTurn =
                before -> new Entry(Restarts.turn(before.daemonSet(), groups).orElse(null));
        String holder = new MaintenanceRecord(api)
                .update("restarts", Entry.class, new Entry(null), nextTurn)
                .daemonSet();
        List<Pod> pods = workloads.pods("agent");
        List<Agent> agents = pods.stream().map(RestartTurns::agent).toList();
        Set<String> permits = groups.stream()
                .filter(group -> group.name().equals(holder) && outdated.hasLasted(group.name(), SETTLING))
                .findFirst()
                .map(group -> Restarts.permits(group, agents))
                .orElse(Set.of());
        pods.forEach(pod -> permit(pod, permits.contains(nameOf(pod))));
        quiet = holder == null && agents.stream().noneMatch(Agent::permitted);
    }

    /// The change also makes the DaemonSet try again at once.
    private void permit(Pod pod, boolean permitted) {
        if (permitted != isPermitted(pod)) {
            Api.unlessRaceLost(() -> api.annotate(pod, PERMIT, permitted ? "true" : null));
        }
    }

    private static boolean isPermitted(Pod pod) {
        return annotationOf(pod, PERMIT).isPresent();
    }

    private List<Group> groups() {
        return workloads.agentSets().stream().map(RestartTurns::group).toList();
    }

    private static Group group(DaemonSet set) {
        DaemonSetStatus status = set.getStatus();
        boolean outdated = count(status.getUpdatedNumberScheduled()) < count(status.getCurrentNumberScheduled())
                || count(status.getNumberMisscheduled()) > 0;
        boolean available = count(status.getNumberAvailable()) >= count(status.getDesiredNumberScheduled());
        return new Group(nameOf(set), outdated, available);
    }

    private static int count(@Nullable Integer figure) {
        return requireNonNullElse(figure, 0);
    }

    private static Agent agent(Pod pod) {
        Optional<String> node = Optional.ofNullable(pod.getSpec().getNodeName());
        return new Agent(
                nameOf(pod),
                pod.getMetadata().getLabels().getOrDefault(GROUP_LABEL, ""),
                node.or(() -> intendedNode(pod)).orElse(""),
                Conditions.holds(pod, "Ready") && !pod.isMarkedForDeletion(),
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
