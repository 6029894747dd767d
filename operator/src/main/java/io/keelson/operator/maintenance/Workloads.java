package io.keelson.operator.maintenance;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.apps.ControllerRevision;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.kube.Api;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Watches Keelson's own pods and what belongs to them, in its namespace. Without the chart there are none.
final class Workloads {
    static final String COMPONENT = "app.kubernetes.io/component";

    private static final Map<String, String> OURS = Map.of("app.kubernetes.io/name", "keelson");

    private final KubernetesClient client;
    private final SharedIndexInformer<Pod> pods;
    private final SharedIndexInformer<DaemonSet> daemonSets;
    private final SharedIndexInformer<ControllerRevision> revisions;
    private final SharedIndexInformer<PodDisruptionBudget> budgets;
    private final SharedIndexInformer<PodTemplate> templates;

    Workloads(KubernetesClient client) {
        this.client = client;
        pods = Api.informer(client.pods().withLabels(OURS));
        daemonSets = Api.informer(client.resources(DaemonSet.class).withLabels(OURS));
        revisions = Api.informer(client.resources(ControllerRevision.class).withLabels(OURS));
        budgets = Api.informer(client.resources(PodDisruptionBudget.class).withLabels(OURS));
        templates = Api.informer(client.resources(PodTemplate.class).withLabels(OURS));
        informers().forEach(SharedIndexInformer::start);
    }

    void onChange(Runnable listener) {
        informers().forEach(informer -> Api.listen(informer, _ -> listener.run()));
    }

    boolean areListed() {
        return informers().allMatch(SharedIndexInformer::hasSynced);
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
        return pods.getStore().list().stream()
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

    static boolean hasEnded(Pod pod) {
        return Set.of("Succeeded", "Failed").contains(pod.getStatus().getPhase());
    }

    static Optional<PodCondition> condition(Pod pod, String type) {
        return pod.getStatus().getConditions().stream()
                .filter(condition -> type.equals(condition.getType()))
                .findFirst();
    }

    static boolean is(Pod pod, String conditionType) {
        return condition(pod, conditionType)
                .filter(condition -> "True".equals(condition.getStatus()))
                .isPresent();
    }

    static String annotation(HasMetadata object, String key) {
        return requireNonNullElse(object.getMetadata().getAnnotations().get(key), "");
    }

    private Stream<SharedIndexInformer<? extends HasMetadata>> informers() {
        return Stream.of(pods, daemonSets, revisions, budgets, templates);
    }

    private static <T extends HasMetadata> List<T> select(SharedIndexInformer<T> informer, String component) {
        return informer.getStore().list().stream()
                .filter(object ->
                        component.equals(object.getMetadata().getLabels().get(COMPONENT)))
                .toList();
    }
}
