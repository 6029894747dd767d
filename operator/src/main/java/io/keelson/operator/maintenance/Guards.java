package io.keelson.operator.maintenance;

import static io.keelson.kube.objects.Metadata.annotationOf;
import static io.keelson.kube.objects.Metadata.nameOf;
import static io.keelson.kube.objects.Metadata.versionOf;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudgetBuilder;
import io.fabric8.kubernetes.client.readiness.Readiness;
import io.keelson.authority.Durations;
import io.keelson.crds.Names;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Metadata;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.cluster.Taints;
import io.keelson.operator.controller.ApiClient;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// The idle pod on each node with replicas, through which Keelson takes part in a drain.
///
/// A guard's labels put it under exactly one budget: its node's, which forbids its eviction, or that of an [Offer].
/// All belong to the chart's PodTemplate, which gives them the controller that `kubectl drain` asks for, and takes
/// them along at an uninstall.
record Guards(ApiClient api, Workloads workloads, PodTemplate template) {
    static final String GUARD = "guard";
    static final String OFFER = "offer";

    private static final String OFFER_LABEL = Names.GROUP + "/offer";
    private static final String TEMPLATE_VERSION = Names.GROUP + "/template-version";

    /// A pod that its kubelet turns down is tried again no sooner.
    private static final Duration RETRY = Duration.ofSeconds(10);

    static String guardOn(String node) {
        return "keelson-guard-" + Names.nodeLabel(node);
    }

    /// Kubernetes evicts any other pod without asking its budget.
    static boolean holds(Pod guard) {
        return Set.of("Running", "Unknown").contains(guard.getStatus().getPhase()) && !guard.isMarkedForDeletion();
    }

    static boolean isOffered(Pod guard) {
        return !guard.getMetadata().getLabels().containsKey(Names.NODE_LABEL);
    }

    static boolean reflects(Pod guard, Offer offer) {
        return offer.covers(guard)
                ? offer.label().equals(guard.getMetadata().getLabels().get(OFFER_LABEL))
                        && isOffered(guard) == offer.open()
                : !isOffered(guard);
    }

    /// Gives these nodes a guard and its budget, and deletes every other pod of the template.
    void keep(Round round, Set<String> nodes) {
        keep(workloads.budgets(GUARD), nodes, this::ownBudget);
        keep(workloads.podsOf(template), nodes, this::pod);
        List<Pod> guards = workloads.pods(GUARD);
        guards.stream().filter(pod -> isUseless(pod, round.now())).forEach(this::delete);
        guards.stream().filter(pod -> cannotStart(pod, round)).forEach(this::markUnknown);
        // One at a time, since its node is unguarded until the next one runs.
        if (guards.size() == nodes.size() && guards.stream().allMatch(Guards::holds)) {
            guards.stream()
                    .filter(pod -> isOutdated(pod) && isIgnoredByKarpenter(pod))
                    .filter(pod -> !round.isCordoned(pod.getSpec().getNodeName()))
                    .min(Comparator.comparing(Metadata::nameOf))
                    .ifPresent(this::delete);
        }
    }

    /// Fails with a conflict if a guard has changed.
    ///
    /// @param guards as they were before the offer was read
    /// @param budgets those of offers, likewise
    void apply(Offer offer, Collection<Pod> guards, List<PodDisruptionBudget> budgets) {
        String name = "keelson-offer-" + offer.id();
        if (offer.open() && budgets.stream().noneMatch(budget -> nameOf(budget).equals(name))) {
            int minAvailable = offer.guards().size() - 1;
            api.createIfAbsent(budget(metadata(name, OFFER).build(), Map.of(OFFER_LABEL, offer.label()), minAvailable));
        }
        guards.stream().filter(guard -> !reflects(guard, offer)).forEach(guard -> label(guard, offer));
        budgets.stream().filter(budget -> !nameOf(budget).equals(name)).forEach(this::delete);
    }

    private void label(Pod guard, Offer offer) {
        boolean covered = offer.covers(guard);
        String node = Names.nodeLabel(guard.getSpec().getNodeName());
        var labels = new HashMap<String, @Nullable String>();
        labels.put(OFFER_LABEL, covered ? offer.label() : null);
        labels.put(Names.NODE_LABEL, covered && offer.open() ? null : node);
        api.patchMetadata(guard, Map.of("labels", labels));
    }

    private void keep(List<? extends HasMetadata> existing, Set<String> nodes, Function<String, HasMetadata> make) {
        Set<String> wanted = nodes.stream().map(Guards::guardOn).collect(Collectors.toSet());
        Set<String> present = existing.stream().map(Metadata::nameOf).collect(Collectors.toSet());
        existing.stream().filter(object -> !wanted.contains(nameOf(object))).forEach(this::delete);
        nodes.stream()
                .filter(node -> !present.contains(guardOn(node)))
                .forEach(node -> api.createIfAbsent(make.apply(node)));
    }

    /// One that runs is kept through an upgrade, since its node would be unguarded while the next one starts.
    private boolean isUseless(Pod pod, Instant now) {
        boolean useless =
                Conditions.hasEnded(pod) || ("Pending".equals(pod.getStatus().getPhase()) && isOutdated(pod));
        Instant created = Instant.parse(pod.getMetadata().getCreationTimestamp());
        return useless && Durations.isOver(RETRY, created, now);
    }

    /// As on a node that was shut down in order, whose kubelet has ended the last guard.
    private static boolean cannotStart(Pod pod, Round round) {
        Node host = round.hosts().get(pod.getSpec().getNodeName());
        return "Pending".equals(pod.getStatus().getPhase()) && host != null && !Readiness.isNodeReady(host);
    }

    /// That is the phase of a pod whose node does not answer, and its budget counts for it. A kubelet that returns
    /// starts it all the same.
    private void markUnknown(Pod pod) {
        Api.unlessRaceLost(() -> api.patchStatus(pod, Map.of("phase", "Unknown")));
    }

    private boolean isOutdated(Pod pod) {
        return !annotationOf(pod, TEMPLATE_VERSION).equals(Optional.of(versionOf(template)));
    }

    private static boolean isIgnoredByKarpenter(Pod pod) {
        return Taints.tolerate(pod.getSpec().getTolerations(), Taints.KARPENTER);
    }

    /// Not a later object of the same name.
    private void delete(HasMetadata object) {
        Api.unlessRaceLost(() -> api.delete(object));
    }

    private Pod pod(String node) {
        var spec = new PodSpecBuilder(template.getTemplate().getSpec())
                .withNodeName(node)
                .build();
        return new PodBuilder().withMetadata(metadataOn(node)).withSpec(spec).build();
    }

    private PodDisruptionBudget ownBudget(String node) {
        return budget(metadataOn(node), Map.of(Names.NODE_LABEL, Names.nodeLabel(node)), 1);
    }

    private static PodDisruptionBudget budget(ObjectMeta metadata, Map<String, String> labels, int minAvailable) {
        return new PodDisruptionBudgetBuilder()
                .withMetadata(metadata)
                .withNewSpec()
                .withMinAvailable(new IntOrString(minAvailable))
                .withNewSelector()
                .addToMatchLabels(Workloads.COMPONENT, GUARD)
                .addToMatchLabels(labels)
                .endSelector()
                .endSpec()
                .build();
    }

    private ObjectMeta metadataOn(String node) {
        return metadata(guardOn(node), GUARD)
                .addToLabels(Names.NODE_LABEL, Names.nodeLabel(node))
                .build();
    }

    private ObjectMetaBuilder metadata(String name, String component) {
        return new ObjectMetaBuilder(template.getTemplate().getMetadata())
                .withName(name)
                .addToLabels(Workloads.COMPONENT, component)
                .addToAnnotations(TEMPLATE_VERSION, versionOf(template))
                .addNewOwnerReference()
                .withApiVersion(template.getApiVersion())
                .withKind(template.getKind())
                .withName(nameOf(template))
                .withUid(template.getMetadata().getUid())
                .withController(true)
                .endOwnerReference();
    }
}
