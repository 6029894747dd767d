package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Names;
import io.keelson.crds.client.Api;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/// The two idle pods on each node with replicas, through which Keelson takes part in a drain.
///
/// The guard has a budget that forbids its eviction, so a drain waits until the guard is deleted. The lookout has
/// none, so a drain evicts it at once: nothing else tells a drain from a mere cordon. All belong to the chart's
/// PodTemplate, which gives them the controller that `kubectl drain` asks for, and takes them along at an uninstall.
record Guards(KubernetesClient client, Workloads workloads) {
    static final String GUARD = "guard";

    private static final String LOOKOUT = "lookout";
    private static final String TEMPLATE_VERSION = Names.GROUP + "/template-version";

    /// A pod that its kubelet turns down is tried again no sooner.
    private static final Duration RETRY = Duration.ofSeconds(10);

    static String guardOn(String node) {
        return nameOf(GUARD, node);
    }

    /// Never, if the chart asks for no guards.
    boolean missesLookout(String node) {
        return workloads.guardTemplate().isPresent()
                && workloads.pods(LOOKOUT).stream()
                        .noneMatch(pod -> node.equals(pod.getSpec().getNodeName()) && !pod.isMarkedForDeletion());
    }

    /// @param storing the nodes that get a lookout, unless they are cordoned: then it stays or stays away
    /// @param guarded those that get a guard
    void keep(Round round, Set<String> storing, Set<String> guarded) {
        Optional<PodTemplate> found = workloads.guardTemplate();
        if (found.isEmpty()) {
            return;
        }
        PodTemplate template = found.get();
        keep(
                workloads.guardBudgets(),
                GUARD,
                guarded,
                node -> client.resource(budget(template, node)).create());
        keep(
                workloads.pods(GUARD),
                GUARD,
                guarded,
                node -> client.resource(pod(template, GUARD, node)).create());
        keep(workloads.pods(LOOKOUT), LOOKOUT, storing, node -> {
            if (!round.isCordoned(node)) {
                postLookout(template, node);
            }
        });
        workloads.pods(GUARD).forEach(pod -> deleteIfUseless(pod, template, round.now()));
        workloads.pods(LOOKOUT).stream()
                .filter(pod -> !round.isCordoned(pod.getSpec().getNodeName()))
                .forEach(pod -> deleteIfUseless(pod, template, round.now()));
    }

    private void keep(List<? extends HasMetadata> existing, String role, Set<String> nodes, Consumer<String> create) {
        Set<String> wanted = nodes.stream().map(node -> nameOf(role, node)).collect(Collectors.toSet());
        Set<String> present =
                existing.stream().map(object -> object.getMetadata().getName()).collect(Collectors.toSet());
        existing.stream()
                .filter(object -> !wanted.contains(object.getMetadata().getName()))
                .forEach(this::delete);
        nodes.stream()
                .filter(node -> !present.contains(nameOf(role, node)))
                .forEach(node -> Api.unlessRaceLost(() -> create.accept(node)));
    }

    /// The watch may show an eviction before the cordon. A lookout that came back then would hide the drain.
    private void postLookout(PodTemplate template, String node) {
        Pod lookout = client.resource(pod(template, LOOKOUT, node)).create();
        if (Orders.isCordoned(client.nodes().withName(node).get())) {
            delete(lookout);
        }
    }

    /// One that runs is kept through an upgrade, since its node would be unguarded while the next one starts.
    private void deleteIfUseless(Pod pod, PodTemplate template, Instant now) {
        String phase = pod.getStatus().getPhase();
        boolean outdated = !Workloads.annotation(pod, TEMPLATE_VERSION)
                .equals(template.getMetadata().getResourceVersion());
        boolean useless = "Failed".equals(phase) || "Succeeded".equals(phase) || ("Pending".equals(phase) && outdated);
        Instant created = Instant.parse(pod.getMetadata().getCreationTimestamp());
        if (useless && now.isAfter(created.plus(RETRY))) {
            delete(pod);
        }
    }

    private void delete(HasMetadata object) {
        if (!object.isMarkedForDeletion()) {
            client.resource(object).delete();
        }
    }

    private static Pod pod(PodTemplate template, String role, String node) {
        return new PodBuilder()
                .withMetadata(metadata(template, role, node))
                .withSpec(new PodSpecBuilder(template.getTemplate().getSpec())
                        .withNodeName(node)
                        .build())
                .build();
    }

    private static PodDisruptionBudget budget(PodTemplate template, String node) {
        return new PodDisruptionBudgetBuilder()
                .withMetadata(metadata(template, GUARD, node))
                .withNewSpec()
                .withMinAvailable(new IntOrString(1))
                .withNewSelector()
                .addToMatchLabels(Workloads.COMPONENT, GUARD)
                .addToMatchLabels(Names.NODE_LABEL, Names.nodeLabel(node))
                .endSelector()
                .endSpec()
                .build();
    }

    private static ObjectMeta metadata(PodTemplate template, String role, String node) {
        return new ObjectMetaBuilder(template.getTemplate().getMetadata())
                .withName(nameOf(role, node))
                .addToLabels(Workloads.COMPONENT, role)
                .addToLabels(Names.NODE_LABEL, Names.nodeLabel(node))
                .addToAnnotations(TEMPLATE_VERSION, template.getMetadata().getResourceVersion())
                .addNewOwnerReference()
                .withApiVersion(template.getApiVersion())
                .withKind(template.getKind())
                .withName(template.getMetadata().getName())
                .withUid(template.getMetadata().getUid())
                .withController(true)
                .endOwnerReference()
                .build();
    }

    private static String nameOf(String role, String node) {
        return "keelson-" + role + "-" + Names.nodeLabel(node);
    }
}
