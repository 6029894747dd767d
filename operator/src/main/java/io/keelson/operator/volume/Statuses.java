package io.keelson.operator.volume;

import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.SnapshotReport;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.snapshot.SnapshotReadiness;
import io.keelson.crds.Condition;
import io.keelson.crds.DeviceFailure;
import io.keelson.crds.Replica;
import io.keelson.crds.Scrub;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.Words;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Turns a plan into a Volume's status, adding what the planner does not know: sockets, mounts, scrubs,
/// PersistentVolumes, and the progress of a fill or a deletion.
final class Statuses {
    private Statuses() {}

    /// @param attachment what the agent says of the plan's attachment
    /// @param obstacle what holds the deletion back, shown in place of the Accepted condition
    static VolumeStatus of(
            Volume volume,
            Plan plan,
            List<Replica> replicas,
            Optional<StorageNode.Attachment> attachment,
            Optional<Condition> obstacle,
            Instant now) {
        var conditions = new LinkedHashMap<String, Condition>();
        for (Plan.Condition planned : plan.conditions()) {
            String type = Words.camelCase(planned.type());
            Notice notice = planned.notice();
            conditions.put(
                    type, Condition.of(type, planned.holds(), Words.camelCase(notice.reason()), notice.message(), now));
        }
        Optional<Condition> socketFailure = attachment
                .map(StorageNode.Attachment::error)
                .map(error ->
                        Condition.of(Words.camelCase(Plan.ConditionType.ATTACHED), false, "SocketFailed", error, now));
        Optional<Condition> deviceFailure =
                attachment.map(StorageNode.Attachment::deviceFailure).map(failure -> mountFailed(failure, now));
        Stream.of(socketFailure, deviceFailure, obstacle)
                .flatMap(Optional::stream)
                .forEach(condition -> conditions.put(condition.type(), condition));
        String uri = attachment
                .filter(_ -> plan.attachmentServing())
                .map(StorageNode.Attachment::uri)
                .or(() -> shownUri(volume, plan))
                .orElse(null);
        long generation = requireNonNullElse(volume.getMetadata().getGeneration(), 0L);
        conditions.replaceAll((_, condition) -> condition.following(volume.conditions()));
        VolumeStatus status = VolumeStatus.of(plan, generation, List.copyOf(conditions.values()), uri);
        var filledAt = Optional.ofNullable(plan.filledAt()).or(volume::filledAt).orElse(null);
        VolumeStatus.Holder holder = volume.holder().orElse(null);
        return status.with(filled(plan.authority(), replicas), filledAt, latestScrub(volume, replicas), holder);
    }

    private static @Nullable String filled(@Nullable Authority authority, List<Replica> replicas) {
        if (authority == null || authority.lineage().filling().isEmpty()) {
            return null;
        }
        List<ReplicaReport> reports =
                replicas.stream().flatMap(replica -> replica.report().stream()).toList();
        int percent = SnapshotReadiness.report(authority, reports)
                .map(SnapshotReport::percentRestored)
                .orElse(0);
        return percent + "%";
    }

    private static @Nullable Scrub latestScrub(Volume volume, List<Replica> replicas) {
        Stream<@Nullable Scrub> stated = replicas.stream()
                .filter(volume::owns)
                .map(replica -> replica.statusOrEmpty().scrub());
        return Scrub.latest(Stream.concat(Stream.ofNullable(volume.getStatus()).map(VolumeStatus::scrub), stated))
                .orElse(null);
    }

    /// Whether the new status changes nothing that an agent acts on, or that a client waits for before it uses the
    /// volume.
    static boolean canWait(Volume volume, Plan plan, VolumeStatus next) {
        VolumeStatus shown = volume.getStatus();
        return shown != null
                && volume.authority().equals(Optional.ofNullable(plan.authority()))
                && Objects.equals(shown.attachment(), next.attachment())
                && shown.released() == next.released()
                && shown.observedGeneration() == next.observedGeneration()
                && (isAttaching(plan) || !isNews(shown, next));
    }

    /// The URI is about to follow, and one write will do for both.
    private static boolean isAttaching(Plan plan) {
        return plan.conditions().stream()
                .anyMatch(condition -> condition.notice().reason() == Reason.ATTACHING);
    }

    private static boolean isNews(VolumeStatus shown, VolumeStatus next) {
        return next.phase() == VolumeStatus.Phase.Healthy
                || !holding(shown).containsAll(holding(next))
                || holding(shown).contains(Condition.READY) != holding(next).contains(Condition.READY);
    }

    private static List<String> holding(VolumeStatus status) {
        return status.conditions().stream()
                .filter(Condition::holds)
                .map(Condition::type)
                .toList();
    }

    private static Condition mountFailed(DeviceFailure failure, Instant now) {
        String message = failure.message()
                + " The pods that have it must be deleted, and their successors get a new mount. Their events say whether that is left to you.";
        return Condition.of(DeviceFailure.CONDITION, false, failure.reason(), message, now);
    }

    static Condition stillClaimed(String persistentVolume, Instant now) {
        String message =
                "The volume is not deleted while PersistentVolume %s names it. Its data is untouched. Delete that PersistentVolume to go on."
                        .formatted(persistentVolume);
        return heldBack("StillClaimed", message, now);
    }

    static Condition waitingForNodes(List<String> nodes, Instant now) {
        String message =
                "The stores on %s are deleted when their agents are back. If a node is gone for good, delete its StorageNode."
                        .formatted(String.join(", ", nodes));
        return heldBack("WaitingForNodes", message, now);
    }

    private static Condition heldBack(String reason, String message, Instant now) {
        return Condition.of(Words.camelCase(Plan.ConditionType.ACCEPTED), false, reason, message, now);
    }

    /// A URI that was shown stays for as long as its attachment does, while the agent restarts too.
    private static Optional<String> shownUri(Volume volume, Plan plan) {
        Optional<String> planned =
                Optional.ofNullable(plan.authority()).map(Authority::attachment).map(Authority.Attachment::id);
        return volume.attachment()
                .filter(shown -> planned.equals(Optional.of(shown.id())))
                .map(VolumeStatus.Attachment::uri);
    }
}
