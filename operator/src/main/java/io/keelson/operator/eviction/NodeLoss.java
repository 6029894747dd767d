package io.keelson.operator.eviction;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeCondition;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Handles;
import io.keelson.operator.claims.ClaimView;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Notices;
import io.keelson.operator.eviction.Evictions.PeerVerdict;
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
/// 4. The volumes are removed from the Node's `volumesInUse`. Kubernetes would wait six minutes for the kubelet.
public final class NodeLoss extends Controller<Node> {
    private static final String IN_USE_PREFIX = "kubernetes.io/csi/" + Names.CSI_DRIVER + "^";

    private final ClaimView view;
    private final Notices notices;

    /// Nodes that may have a pod whose eviction is unfinished. Nothing else shows that once Kubernetes has attached
    /// its volumes again. An earlier operator may have left one anywhere.
    private final Set<String> unfinishedNodes = ConcurrentHashMap.newKeySet();

    public NodeLoss(ApiClient api, ClaimView view, Notices notices, Clock clock) {
        super("move pods off lost nodes", view.hosts, api, clock);
        this.view = view;
        this.notices = notices;
        unfinishedNodes.addAll(view.nodesWithAttachments());
        view.attachments.listen(attachment -> wake(attachment.getSpec().getNodeName()));
    }

    /// Whether a node is worth a list of its pods: it is lost with volumes on it, or came back amid an eviction.
    @Override
    protected boolean needsPass(Node node) {
        String name = nameOf(node);
        if (lostSince(node).isPresent()) {
            return !view.attachmentsByNode.get(name).isEmpty() || !inUse(node).isEmpty();
        }
        return unfinishedNodes.contains(name)
                || inUse(node).stream()
                        .anyMatch(handle -> attachments(name, handle.name()).isEmpty());
    }

    /// Pods are not watched, so a node in trouble is looked at again and again.
    @Override
    protected void pass(Node node) {
        advance(nameOf(node));
        requeue(node, POLL_INTERVAL);
    }

    /// Takes the next step on a node. Returns whether its Node is gone while an eviction is unfinished.
    boolean advance(String name) {
        // Taken before the pods are listed, so that none of them belongs to a pod that the list lacks.
        List<VolumeAttachment> attachments = view.attachmentsByNode.get(name);
        Node node = api.get(Node.class, name).orElse(null);
        Optional<Instant> lostSince = node == null ? Optional.of(clock.now()) : lostSince(node);
        List<VolumeUser> users = VolumeUser.readAll(api, view, name);
        boolean unfinished = users.stream().anyMatch(VolumeUser::isMarkedForEviction);
        if (unfinished) {
            unfinishedNodes.add(name);
        } else {
            unfinishedNodes.remove(name);
        }
        List<VolumeUser> sharing = Evictions.sharingWithMarked(users);
        if (!sharing.isEmpty()) {
            sharing.forEach(user -> markForEviction(name, user));
            return node == null;
        }
        lostSince.ifPresent(since -> markForEviction(name, users, since));
        Set<String> marked = volumesOf(users.stream().filter(VolumeUser::isMarkedForEviction));
        Set<String> used = volumesOf(users.stream());
        Predicate<String> abandoned = volume ->
                lostSince.isPresent() && !used.contains(volume) && verdict(name, volume) != PeerVerdict.STILL_ANSWERS;
        attachments.stream()
                .filter(attachment -> view.handle(attachment)
                        .map(VolumeHandle::name)
                        .filter(abandoned.or(marked::contains))
                        .isPresent())
                .forEach(api::delete);
        users.stream()
                .filter(VolumeUser::isMarkedForEviction)
                .filter(user -> user.volumes().stream().allMatch(volume -> fenced(name, volume)))
                .forEach(user -> evict(user.pod(), lostSince.isPresent()));
        if (node != null && lostSince.isPresent()) {
            removeFromVolumesInUse(node, used);
        }
        return node == null && unfinished;
    }

    private void markForEviction(String node, List<VolumeUser> users, Instant lostSince) {
        Map<VolumeUser, String> staying = Evictions.staying(users, lostSince, volume -> verdict(node, volume));
        staying.forEach((user, why) -> notices.warn(
                user.pod(), "NotEvicted", "Node %s is not ready, but the pod stays: %s.".formatted(node, why)));
        for (VolumeUser user : users) {
            if (!user.isMarkedForEviction() && !staying.containsKey(user)) {
                markForEviction(node, user);
            }
        }
    }

    private void markForEviction(String node, VolumeUser user) {
        String message =
                "Node %s is lost. The pod's volumes are fenced, so that it can start elsewhere.".formatted(node);
        unfinishedNodes.add(node);
        var disrupted = Condition.of(Conditions.DISRUPTION, true, VolumeUser.REASON, message, clock.now());
        api.patchStatus(user.pod(), Conditions.patch(user.pod(), disrupted));
        notices.warn(user.pod(), "Evicted", message);
    }

    /// A node that is back stops the pod in the usual way. For one that is not, the pod is first marked as failed, as
    /// Kubernetes does, since a Job waits for that. No step can hit a successor of the same name.
    private void evict(Pod pod, boolean nodeLost) {
        if (!nodeLost) {
            api.delete(pod);
        } else if (!Conditions.hasEnded(pod)) {
            api.patchStatus(pod, Map.of("phase", "Failed"));
        } else {
            api.deletePod(pod, 0);
        }
    }

    private boolean fenced(String node, String volumeName) {
        return attachments(node, volumeName).isEmpty()
                && Handles.read(api.client(), new VolumeHandle(volumeName, null))
                        .filter(volume -> !volume.wantedNode().equals(Optional.of(node)))
                        .flatMap(Volume::authority)
                        .filter(authority -> authority.primary() != null)
                        .filter(authority -> !authority.attachedNode().equals(Optional.of(node)))
                        .isPresent();
    }

    private void removeFromVolumesInUse(Node node, Set<String> used) {
        Predicate<String> free = volume ->
                !used.contains(volume) && attachments(nameOf(node), volume).isEmpty();
        var names = new ArrayList<>(node.getStatus().getVolumesInUse());
        if (names.removeIf(
                entry -> handle(entry).map(VolumeHandle::name).filter(free).isPresent())) {
            api.patchStatus(node, Map.of("volumesInUse", names));
        }
    }

    private PeerVerdict verdict(String node, String volumeName) {
        return view.volumes
                .get(volumeName)
                .flatMap(Volume::authority)
                .map(authority -> PeerVerdict.of(node, authority, view.storageNodes::get))
                .orElse(PeerVerdict.TOO_FEW);
    }

    private List<VolumeAttachment> attachments(String node, String volumeName) {
        return view.persistentVolumesByVolume.get(volumeName).stream()
                .flatMap(persistentVolume -> view.attachmentsOf(persistentVolume).stream())
                .filter(attachment -> node.equals(attachment.getSpec().getNodeName()))
                .toList();
    }

    private static Set<String> volumesOf(Stream<VolumeUser> users) {
        return users.flatMap(user -> user.volumes().stream()).collect(Collectors.toSet());
    }

    private static List<VolumeHandle> inUse(Node node) {
        return node.getStatus().getVolumesInUse().stream()
                .flatMap(entry -> handle(entry).stream())
                .toList();
    }

    private static Optional<VolumeHandle> handle(String entryInUse) {
        return Optional.of(entryInUse)
                .filter(entry -> entry.startsWith(IN_USE_PREFIX))
                .map(entry -> VolumeHandle.parse(entry.substring(IN_USE_PREFIX.length())));
    }

    private static Optional<Instant> lostSince(Node node) {
        return node.getStatus().getConditions().stream()
                .filter(condition -> "Ready".equals(condition.getType()) && !"True".equals(condition.getStatus()))
                .findFirst()
                .map(NodeCondition::getLastTransitionTime)
                .map(Instant::parse);
    }
}
