package io.keelson.operator.eviction;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.Pod;
import io.keelson.crds.DeviceFailure;
import io.keelson.crds.StorageNode;
import io.keelson.operator.claims.ClaimView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.Controller;
import io.keelson.operator.controller.Notices;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;

/// Restarts the pods whose device or filesystem has failed. The kubelet only restarts their containers, which get the
/// same dead mount again; a new pod gets a new one.
public final class DeadDevices extends Controller<StorageNode> {
    /// A pod can save nothing to such a volume, and may wait for it until it is killed.
    private static final Duration LONGEST_GRACE = Duration.ofSeconds(10);

    private final ClaimView view;
    private final Notices notices;
    private final boolean restart;
    private final RestartLimit limit = new RestartLimit(clock::nanos);

    public DeadDevices(ApiClient api, ClaimView view, Notices notices, boolean restart, Clock clock) {
        super("restart pods on dead devices", view.storageNodes, api, clock);
        this.view = view;
        this.notices = notices;
        this.restart = restart;
    }

    /// Pods are not watched, so it looks again for as long as the node reports a fault.
    @Override
    protected void pass(StorageNode node) {
        List<StorageNode.Attachment> faulty = node.statusOrEmpty().attachments().stream()
                .filter(attachment -> attachment.deviceFailure() != null)
                .toList();
        List<VolumeUser> users = faulty.isEmpty() ? List.of() : VolumeUser.readAll(api, view, nameOf(node));
        for (StorageNode.Attachment attachment : faulty) {
            DeviceFailure fault = Objects.requireNonNull(attachment.deviceFailure());
            view.volumeNameOf(attachment.volumeId())
                    .ifPresent(volume -> handle(volume, fault, affected(users, volume, fault)));
        }
        pollIf(node, !faulty.isEmpty());
    }

    /// An agent is believed only of pods on its own node that have that very volume.
    private static List<Pod> affected(List<VolumeUser> users, String volume, DeviceFailure fault) {
        return users.stream()
                .filter(user -> user.volumes().contains(volume))
                .map(VolumeUser::pod)
                .filter(pod -> fault.pods().contains(pod.getMetadata().getUid()))
                .toList();
    }

    private void handle(String volume, DeviceFailure fault, List<Pod> affected) {
        affected.stream().filter(Pod::isMarkedForDeletion).forEach(this::shortenGrace);
        List<Pod> pods =
                affected.stream().filter(pod -> !pod.isMarkedForDeletion()).toList();
        boolean due = restart && pods.stream().anyMatch(DeadDevices::hasController) && limit.allows(volume);
        for (Pod pod : pods) {
            String step;
            if (!restart || !hasController(pod)) {
                step = "Delete the pod and make it again.";
            } else if (due) {
                api.deletePod(pod, graceOf(pod));
                step = "The pod is deleted, and its successor gets a new mount.";
            } else {
                step =
                        "It has failed several times, so the pod's restart waits some minutes. Look at the node's kernel log.";
            }
            notices.warn(pod, fault.reason(), "Volume %s: %s %s".formatted(volume, fault.message(), step));
        }
        if (due) {
            limit.count(volume);
        }
    }

    /// One that is ending anyway may wait for its device, and keep its successor waiting.
    private void shortenGrace(Pod pod) {
        if (restart && hasController(pod) && pod.getMetadata().getDeletionGracePeriodSeconds() > graceOf(pod)) {
            api.deletePod(pod, graceOf(pod));
        }
    }

    private static boolean hasController(Pod pod) {
        return pod.getMetadata().getOwnerReferences().stream()
                .anyMatch(owner -> Boolean.TRUE.equals(owner.getController()));
    }

    /// Never zero, which would let the successor start before the pod has ended.
    private static long graceOf(Pod pod) {
        long longest = LONGEST_GRACE.toSeconds();
        return Math.clamp(
                Objects.requireNonNullElse(pod.getSpec().getTerminationGracePeriodSeconds(), longest), 1, longest);
    }

    /// Keeps a filesystem that fails after every mount from having its pods restarted without rest.
    static final class RestartLimit {
        static final int RESTARTS = 3;
        static final Duration WINDOW = Duration.ofMinutes(5);

        private final LongSupplier nanoClock;
        private final List<Restart> recent = new ArrayList<>();

        private record Restart(String volume, long nanos) {}

        RestartLimit(LongSupplier nanoClock) {
            this.nanoClock = nanoClock;
        }

        synchronized boolean allows(String volume) {
            long now = nanoClock.getAsLong();
            recent.removeIf(restart -> now - restart.nanos >= WINDOW.toNanos());
            long count =
                    recent.stream().filter(each -> each.volume.equals(volume)).count();
            return count < RESTARTS;
        }

        synchronized void count(String volume) {
            recent.add(new Restart(volume, nanoClock.getAsLong()));
        }
    }
}
