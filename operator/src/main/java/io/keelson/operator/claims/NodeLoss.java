package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeCondition;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Handle;
import io.keelson.kube.objects.Times;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Moves pods off a lost node, in this order:
///
/// 1. The pod gets the condition `DisruptionTarget`, which records the decision.
/// 2. Its VolumeAttachments are deleted, which changes each volume's attachment and raises its epoch.
/// 3. Once a primary is named for that epoch, so that the old node's writes are refused, the pod is deleted.
/// 4. The volumes are struck from the Node's `volumesInUse`. Kubernetes would wait six minutes for the kubelet to do
/// it.
final class NodeLoss {
    private static final String IN_USE_PREFIX = "kubernetes.io/csi/" + Names.CSI_DRIVER + "^";

    private final KubernetesClient client;
    private final ClaimView view;
    private final Notices notices;

    /// Names whose Node is gone while Keelson's volumes, or their pods, are still there.
    private final Set<String> deleted = ConcurrentHashMap.newKeySet();

    /// Nodes that may have a pod whose eviction is unfinished. Nothing else shows that once Kubernetes has attached
    /// its volumes again. An earlier operator may have left one anywhere.
    private final Set<String> evicting = ConcurrentHashMap.newKeySet();

    NodeLoss(KubernetesClient client, ClaimView view, Notices notices) {
        this.client = client;
        this.view = view;
        this.notices = notices;
    }

    /// Whether a node is worth a list of its pods: it is lost with volumes on it, or came back amid an eviction.
    boolean concerns(Node node) {
        String name = node.getMetadata().getName();
        if (lostSince(node).isPresent()) {
            return !view.attachmentsOn(name).isEmpty() || !inUse(node).isEmpty();
        }
        return evicting.contains(name)
                || inUse(node).stream()
                        .anyMatch(handle -> attachments(name, handle.name()).isEmpty());
    }

    /// Call it once the watches have started.
    void resume() {
        evicting.addAll(view.nodesWithAttachments());
    }

    /// Kubernetes would keep a volume on a deleted Node for six minutes, as on a lost one.
    Set<String> deletedNodes() {
        view.nodesWithAttachments().stream()
                .filter(name -> ClaimView.find(view.nodes, name).isEmpty())
                .forEach(deleted::add);
        return Set.copyOf(deleted);
    }

    void pass(String name) {
        if (!deleted.contains(name)
                && ClaimView.find(view.nodes, name).filter(this::concerns).isEmpty()) {
            return;
        }
        // Taken before the pods are listed, so that none of them belongs to a pod that the list lacks.
        List<VolumeAttachment> attachments = view.attachmentsOn(name);
        Node node = client.nodes().withName(name).get();
        Optional<Instant> lostSince = node == null ? Optional.of(Instant.now()) : lostSince(node);
        List<Tenant> tenants = view.readTenants(name);
        if (node != null || tenants.stream().noneMatch(Tenant::condemned)) {
            deleted.remove(name);
        }
        if (tenants.stream().anyMatch(Tenant::condemned)) {
            evicting.add(name);
        } else {
            evicting.remove(name);
        }
        List<Tenant> dragged = Evictions.draggedAlong(tenants);
        if (!dragged.isEmpty()) {
            dragged.forEach(tenant -> condemn(name, tenant));
            return;
        }
        lostSince.ifPresent(since -> condemn(name, tenants, since));
        Set<String> condemned = volumesOf(tenants.stream().filter(Tenant::condemned));
        Set<String> used = volumesOf(tenants.stream());
        Predicate<String> abandoned = volume ->
                lostSince.isPresent() && !used.contains(volume) && witnesses(name, volume) != Witnesses.STILL_ANSWERS;
        attachments.stream()
                .filter(attachment -> view.handle(attachment)
                        .map(Handle::name)
                        .filter(abandoned.or(condemned::contains))
                        .isPresent())
                .forEach(attachment -> Marks.delete(client, attachment));
        tenants.stream()
                .filter(tenant ->
                        tenant.condemned() && tenant.volumes().stream().allMatch(volume -> fenced(name, volume)))
                .forEach(tenant -> evict(tenant.pod(), lostSince.isPresent()));
        if (node != null && lostSince.isPresent()) {
            strikeOff(
                    node,
                    volume ->
                            !used.contains(volume) && attachments(name, volume).isEmpty());
        }
    }

    private void condemn(String node, List<Tenant> tenants, Instant lostSince) {
        Map<Tenant, String> staying = Evictions.staying(tenants, lostSince, volume -> witnesses(node, volume));
        staying.forEach((tenant, why) -> notices.warn(
                tenant.pod(), "NotEvicted", "Node %s is not ready, but the pod stays: %s.".formatted(node, why)));
        for (Tenant tenant : tenants) {
            if (!tenant.condemned() && !staying.containsKey(tenant)) {
                condemn(node, tenant);
            }
        }
    }

    private void condemn(String node, Tenant tenant) {
        String message =
                "Node %s is lost. The pod's volumes are fenced, so that it can start elsewhere.".formatted(node);
        evicting.add(node);
        Api.mergeStatusIfUnchanged(client, tenant.pod(), Map.of("conditions", disrupted(tenant.pod(), message)));
        notices.warn(tenant.pod(), "Evicted", message);
    }

    private static List<PodCondition> disrupted(Pod pod, String message) {
        PodCondition condition = new PodConditionBuilder()
                .withType(Tenant.DISRUPTION)
                .withStatus("True")
                .withReason(Tenant.REASON)
                .withMessage(message)
                .withLastTransitionTime(Times.now())
                .build();
        return Stream.concat(
                        pod.getStatus().getConditions().stream()
                                .filter(other -> !Tenant.DISRUPTION.equals(other.getType())),
                        Stream.of(condition))
                .toList();
    }

    /// A node that is back stops the pod in the usual way. For one that is not, the pod is first marked as failed, as
    /// Kubernetes does, since a Job waits for that. No step can hit a successor of the same name.
    private void evict(Pod pod, boolean nodeLost) {
        if (!nodeLost) {
            Marks.delete(client, pod);
        } else if (!Tenant.ended(pod)) {
            Api.mergeStatusIfUnchanged(client, pod, Map.of("phase", "Failed"));
        } else {
            Marks.deletePod(client, pod, 0);
        }
    }

    private boolean fenced(String node, String volumeName) {
        return attachments(node, volumeName).isEmpty()
                && new Handle(volumeName, null)
                        .read(client)
                        .filter(volume -> !volume.wantedNode().equals(Optional.of(node)))
                        .flatMap(Volume::authority)
                        .filter(authority -> authority.primary() != null)
                        .filter(authority -> authority.attachment() == null
                                || !authority.attachment().node().equals(node))
                        .isPresent();
    }

    private void strikeOff(Node node, Predicate<String> free) {
        var names = new ArrayList<>(node.getStatus().getVolumesInUse());
        if (names.removeIf(entry -> handle(entry).map(Handle::name).filter(free).isPresent())) {
            Api.mergeStatusIfUnchanged(client, node, Map.of("volumesInUse", names));
        }
    }

    private Witnesses witnesses(String node, String volumeName) {
        return ClaimView.find(view.volumes, volumeName)
                .flatMap(Volume::authority)
                .map(authority -> Witnesses.of(node, authority, name -> ClaimView.find(view.storageNodes, name)))
                .orElse(Witnesses.TOO_FEW);
    }

    private List<VolumeAttachment> attachments(String node, String volumeName) {
        return view.persistentVolumesNaming(volumeName).stream()
                .flatMap(persistentVolume -> view.attachmentsOf(persistentVolume).stream())
                .filter(attachment -> node.equals(attachment.getSpec().getNodeName()))
                .toList();
    }

    private static Set<String> volumesOf(Stream<Tenant> tenants) {
        return tenants.flatMap(tenant -> tenant.volumes().stream()).collect(Collectors.toSet());
    }

    private static List<Handle> inUse(Node node) {
        return node.getStatus().getVolumesInUse().stream()
                .flatMap(entry -> handle(entry).stream())
                .toList();
    }

    private static Optional<Handle> handle(String entryInUse) {
        return Optional.of(entryInUse)
                .filter(entry -> entry.startsWith(IN_USE_PREFIX))
                .map(entry -> Handle.parse(entry.substring(IN_USE_PREFIX.length())));
    }

    private static Optional<Instant> lostSince(Node node) {
        return node.getStatus().getConditions().stream()
                .filter(condition -> "Ready".equals(condition.getType()) && !"True".equals(condition.getStatus()))
                .findFirst()
                .map(NodeCondition::getLastTransitionTime)
                .map(Instant::parse);
    }
}
