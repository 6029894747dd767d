package io.keelson.operator.maintenance;

import static io.keelson.kube.objects.Metadata.labelsOf;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.apps.ControllerRevision;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/// Watches Keelson's own pods and what belongs to them, in its namespace. Without the chart there are none.
final class Workloads {
    static final String COMPONENT = "app.kubernetes.io/component";

    private static final Map<String, String> OURS = Map.of("app.kubernetes.io/name", "keelson");

    private final KubernetesClient client;
    private final Informer<Pod> pods;
    private final Informer<DaemonSet> daemonSets;
    private final Informer<ControllerRevision> revisions;
    private final Informer<PodDisruptionBudget> budgets;
    private final Informer<PodTemplate> templates;
    private final List<Informer<?>> informers;

    Workloads(KubernetesClient client) {
        this.client = client;
        pods = Informer.of(client.pods().withLabels(OURS));
        daemonSets = Informer.of(client.resources(DaemonSet.class).withLabels(OURS));
        revisions = Informer.of(client.resources(ControllerRevision.class).withLabels(OURS));
        budgets = Informer.of(client.resources(PodDisruptionBudget.class).withLabels(OURS));
        templates = Informer.of(client.resources(PodTemplate.class).withLabels(OURS));
        informers = List.of(pods, daemonSets, revisions, budgets, templates);
        var _ = Informer.startAll(informers.toArray(Informer<?>[]::new));
    }

    void onChange(Runnable listener) {
        informers.forEach(informer -> informer.listen(_ -> listener.run()));
    }

    boolean areListed() {
        return informers.stream().allMatch(informer -> informer.shared().hasSynced());
    }

    List<Pod> pods(String component) {
        return select(pods, component);
    }

    List<DaemonSet> agentSets() {
        return select(daemonSets, "agent");
    }

    List<ControllerRevision> revisions(String component) {
        return select(revisions, component);
    }

    List<Pod> podsOf(PodTemplate template) {
        return pods.list().stream()
                .filter(pod -> pod.hasOwnerReferenceFor(template))
                .toList();
    }

    /// A live read, by node.
    Map<String, Pod> readGuards() {
        return Api.list(client.pods().withLabels(OURS).withLabel(COMPONENT, Guards.GUARD)).stream()
                .collect(Collectors.toMap(pod -> pod.getSpec().getNodeName(), pod -> pod, (first, _) -> first));
    }

    List<PodDisruptionBudget> budgets(String component) {
        return select(budgets, component);
    }

    Optional<PodTemplate> guardTemplate() {
        return select(templates, "guard-template").stream().findFirst();
    }

    private static <T extends HasMetadata> List<T> select(Informer<T> informer, String component) {
        return informer.list().stream()
                .filter(object -> component.equals(labelsOf(object).get(COMPONENT)))
                .toList();
    }
}
