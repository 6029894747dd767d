package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Condition;
import io.keelson.crds.Handle;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/// Frees pods that cannot end because their I/O is held. A process that waits for an Unavailable volume cannot be
/// killed, so the kubelet never gets to unmount. Ending the attachment fails those requests, none of which was
/// acknowledged.
final class HeldPods {
    /// Longer than any failover.
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /// A pod that was deleted by force leaves its process behind. One that ended well is unstaged sooner than this.
    private static final Duration PATIENCE_WITHOUT_PODS = Duration.ofSeconds(45);

    private final KubernetesClient client;
    private final ClaimView view;
    private final Notices notices;

    HeldPods(KubernetesClient client, ClaimView view, Notices notices) {
        this.client = client;
        this.view = view;
        this.notices = notices;
    }

    /// The nodes that have a volume whose I/O has been waiting for a while.
    Stream<String> nodes() {
        return view.attachments.getStore().list().stream()
                .filter(this::stalled)
                .map(attachment -> attachment.getSpec().getNodeName())
                .distinct();
    }

    void pass(String node) {
        List<VolumeAttachment> stalled =
                view.attachmentsOn(node).stream().filter(this::stalled).toList();
        List<Tenant> tenants = view.readTenants(node);
        for (VolumeAttachment attachment : stalled) {
            view.handle(attachment).map(Handle::name).ifPresent(volume -> {
                List<Tenant> users = tenants.stream()
                        .filter(tenant -> tenant.volumes().contains(volume))
                        .toList();
                if (users.isEmpty()
                        ? stalledFor(attachment, PATIENCE_WITHOUT_PODS)
                        : users.stream().allMatch(user -> user.overdue(Instant.now()))) {
                    Marks.delete(client, attachment);
                    users.forEach(user -> notices.warn(
                            user.pod(),
                            "VolumeDetached",
                            "Volume %s is unavailable, and was detached so that the pod can end.".formatted(volume)));
                }
            });
        }
    }

    private boolean stalled(VolumeAttachment attachment) {
        return stalledFor(attachment, PATIENCE);
    }

    private boolean stalledFor(VolumeAttachment attachment, Duration patience) {
        return Attacher.attached(attachment)
                && view.handle(attachment)
                        .flatMap(view::volume)
                        .flatMap(volume -> Condition.find(volume.conditions(), Condition.READY))
                        .filter(ready -> !ready.holds())
                        .filter(ready -> Instant.parse(ready.lastTransitionTime())
                                .plus(patience)
                                .isBefore(Instant.now()))
                        .isPresent();
    }
}
