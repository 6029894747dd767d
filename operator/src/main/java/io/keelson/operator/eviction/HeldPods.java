package io.keelson.operator.eviction;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.authority.VolumeHandle;
import io.keelson.authority.plan.Sightings;
import io.keelson.crds.Condition;
import io.keelson.operator.claims.Attacher;
import io.keelson.operator.claims.ClaimView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Notices;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/// Frees pods that cannot end because their I/O is held. A process that waits for an Unavailable volume cannot be
/// killed, so the kubelet never gets to unmount. Ending the attachment fails those requests, none of which was
/// acknowledged.
public final class HeldPods extends ClusterController {
    /// Longer than any failover.
    private static final Duration STALL_TIMEOUT = Duration.ofSeconds(10);

    /// A pod that was deleted by force leaves its process behind. One that ended well is unstaged sooner than this.
    private static final Duration STALL_TIMEOUT_WITHOUT_PODS = Duration.ofSeconds(45);

    private final ClaimView view;
    private final Notices notices;
    private final Sightings<Stall> stalls = new Sightings<>(clock::nanos);

    /// By node, the UIDs of its pods that are being deleted.
    private final Map<String, Sightings<String>> deletions = new HashMap<>();

    /// A volume is not ready. The stored time tells one outage from the next.
    private record Stall(String attachmentUid, String since) {}

    public HeldPods(ApiClient api, ClaimView view, Notices notices, Clock clock) {
        super("free pods whose I/O is held", api, clock);
        this.view = view;
        this.notices = notices;
        wakeOn(view.attachments, view.persistentVolumes, view.volumes);
    }

    /// Pods are not watched, so it looks again for as long as any attached volume is not ready.
    @Override
    protected void round() {
        List<VolumeAttachment> attachments = view.attachments.list();
        List<Stall> current = attachments.stream()
                .flatMap(attachment -> stall(attachment).stream())
                .toList();
        stalls.observe(current);
        Set<String> nodes = attachments.stream()
                .filter(this::stalled)
                .map(attachment -> attachment.getSpec().getNodeName())
                .collect(Collectors.toSet());
        deletions.keySet().retainAll(nodes);
        forEach(nodes, this::free);
        pollIf(!current.isEmpty());
    }

    private void free(String node) {
        List<VolumeAttachment> stalled =
                view.attachmentsByNode.get(node).stream().filter(this::stalled).toList();
        List<VolumeUser> all = VolumeUser.readAll(api, view, node);
        Sightings<String> deleted = deletions.computeIfAbsent(node, _ -> new Sightings<>(clock::nanos));
        deleted.observe(all.stream()
                .map(VolumeUser::pod)
                .filter(Pod::isMarkedForDeletion)
                .map(pod -> pod.getMetadata().getUid())
                .toList());
        for (VolumeAttachment attachment : stalled) {
            view.handle(attachment).map(VolumeHandle::name).ifPresent(volume -> {
                List<VolumeUser> users = all.stream()
                        .filter(user -> user.volumes().contains(volume))
                        .toList();
                if (users.isEmpty()
                        ? stalledFor(attachment, STALL_TIMEOUT_WITHOUT_PODS)
                        : users.stream().allMatch(user -> isPastGrace(user.pod(), deleted))) {
                    api.delete(attachment);
                    String message =
                            "Volume %s is unavailable, and was detached so that the pod can end.".formatted(volume);
                    users.forEach(user -> notices.warn(user.pod(), "VolumeDetached", message));
                }
            });
        }
    }

    private boolean stalled(VolumeAttachment attachment) {
        return stalledFor(attachment, STALL_TIMEOUT);
    }

    private boolean stalledFor(VolumeAttachment attachment, Duration timeout) {
        return stall(attachment)
                .filter(stall -> stalls.hasLasted(stall, timeout))
                .isPresent();
    }

    private Optional<Stall> stall(VolumeAttachment attachment) {
        return view.handle(attachment)
                .filter(_ -> Attacher.attached(attachment))
                .flatMap(view::volume)
                .flatMap(volume -> Condition.find(volume.conditions(), Condition.READY))
                .filter(ready -> !ready.holds())
                .map(ready -> new Stall(attachment.getMetadata().getUid(), ready.lastTransitionTime()));
    }

    private static boolean isPastGrace(Pod pod, Sightings<String> deleted) {
        long graceSeconds = requireNonNullElse(pod.getMetadata().getDeletionGracePeriodSeconds(), 0L);
        return deleted.hasLasted(pod.getMetadata().getUid(), Duration.ofSeconds(graceSeconds));
    }
}
