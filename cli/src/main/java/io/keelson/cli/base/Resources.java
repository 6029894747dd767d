package io.keelson.cli.base;

import io.keelson.authority.Authority;
import io.keelson.crds.Condition;
import io.keelson.crds.HeldVolume;
import io.keelson.crds.Names;
import io.keelson.crds.Scrub;
import io.keelson.crds.Session;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/// What several verbs ask about a volume or a node.
public final class Resources {
    private Resources() {}

    /// It must also fit in a label.
    public static boolean isVolumeName(String text) {
        return Names.isObjectName(text) && text.length() <= 63;
    }

    public static VolumeStatus.Phase phase(Volume volume) {
        VolumeStatus status = volume.getStatus();
        return status == null ? VolumeStatus.Phase.Pending : status.phase();
    }

    public static boolean serves(Volume volume) {
        return readiness(volume).filter(Condition::holds).isPresent();
    }

    /// Why the volume cannot serve, unless that is a passing state such as an election.
    public static Optional<Condition> outage(Volume volume) {
        return readiness(volume).filter(Condition::needsAttention);
    }

    /// In words, whether it serves or not.
    public static String explanation(Volume volume) {
        return readiness(volume).map(Condition::message).orElse("The operator has not looked at it yet.");
    }

    /// The messages of the conditions that call for a person.
    public static List<String> obstacles(Volume volume) {
        return volume.conditions().stream()
                .filter(Condition::needsAttention)
                .map(Condition::message)
                .distinct()
                .toList();
    }

    public static Optional<Scrub.Finished> lastScrub(Volume volume) {
        return Optional.ofNullable(volume.getStatus()).map(VolumeStatus::scrub).map(Scrub::last);
    }

    public static boolean isPrimary(Volume volume, String replica) {
        VolumeStatus status = volume.getStatus();
        Authority.Primary primary = status == null ? null : status.primary();
        return primary != null && primary.replica().equals(replica);
    }

    /// A node's condition of this type, if that is false.
    public static Optional<Condition> failing(StorageNode node, String type) {
        return Condition.find(node.statusOrEmpty().conditions(), type).filter(condition -> !condition.holds());
    }

    /// How many volumes have stores on the nodes, and no Volume.
    public static long countLost(List<Volume> volumes, List<StorageNode> nodes) {
        Set<String> known =
                volumes.stream().flatMap(volume -> volume.id().stream()).collect(Collectors.toSet());
        return nodes.stream()
                .flatMap(node -> node.statusOrEmpty().heldVolumes().stream())
                .filter(held -> held.givenRevision() == 0 && !known.contains(held.volumeId()))
                .map(HeldVolume::volumeId)
                .distinct()
                .count();
    }

    /// The session that brings a replica up to date now.
    public static Optional<Session> session(Volume volume, String replica, List<Session> sessions) {
        return sessions.stream()
                .filter(session -> !session.ended()
                        && session.getStatus() != null
                        && session.getSpec().replica().equals(replica)
                        && volume.id().equals(Optional.of(session.getSpec().volumeId()))
                        && session.getSpec().epoch() == volume.getStatus().epoch())
                .max(Comparator.comparingLong(session -> session.getSpec().session()));
    }

    private static Optional<Condition> readiness(Volume volume) {
        return Condition.find(volume.conditions(), Condition.READY);
    }
}
