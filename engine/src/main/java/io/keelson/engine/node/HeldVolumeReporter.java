package io.keelson.engine.node;

import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// What this node tells the operator that it holds (A9). While the API server and the stores agree, that is nothing.
final class HeldVolumeReporter {
    /// In place of a revision, for a volume that the API server does not have.
    private static final long UNLISTED = 0;

    private final String node;
    private final NodeDisks disks;
    private final Deletions deletions;
    private final NodeListener listener;
    private final Map<String, HeldVolumeReport> told = new TreeMap<>();

    HeldVolumeReporter(String node, NodeDisks disks, Deletions deletions, NodeListener listener) {
        this.node = node;
        this.disks = disks;
        this.deletions = deletions;
        this.listener = listener;
    }

    /// Speaks up if the operator asks, or if the authority that it gave does not match what is here.
    void answer(Authority given, HostedVolume volume, boolean surveyed) {
        Authority own = Ancestry.follows(given, volume.authority()) ? null : volume.authority();
        // A deleted store makes no report, so only this can tell an authority that still counts on it.
        boolean countsOnDeleted =
                given.members().stream().anyMatch(member -> deletions.wasOrdered(given.volumeId(), member.replica()));
        // A disk that is away may hold what a survey asks for.
        long answered = disks.areAllRead() ? given.revision() : HeldVolumeReport.INCOMPLETE;
        if (surveyed || own != null || countsOnDeleted || volume.hasStray()) {
            give(new HeldVolumeReport(node, given.volumeId(), answered, own, volume.replicaNames(), volume.strays()));
        } else {
            withdraw(given.volumeId());
        }
    }

    /// Tells of a volume that the API server does not have.
    ///
    /// @param volume absent if nothing of it is left here
    void tellUnlisted(String volumeId, @Nullable HostedVolume volume) {
        if (volume == null) {
            withdraw(volumeId);
        } else {
            give(new HeldVolumeReport(node, volumeId, UNLISTED, volume.authority(), volume.replicaNames()));
        }
    }

    boolean isUnlisted(String volumeId) {
        return about(volumeId).filter(said -> said.givenRevision() == UNLISTED).isPresent();
    }

    /// Whether this node has answered the API server with a later authority, in which the replica is live.
    boolean holdsToBeLive(String volumeId, String replica) {
        return !isUnlisted(volumeId)
                && about(volumeId)
                        .map(HeldVolumeReport::authority)
                        .flatMap(own -> own.member(replica))
                        .isPresent();
    }

    List<String> volumeIds() {
        return List.copyOf(told.keySet());
    }

    private Optional<HeldVolumeReport> about(String volumeId) {
        return Optional.ofNullable(told.get(volumeId));
    }

    private void give(HeldVolumeReport report) {
        if (!report.equals(told.put(report.volumeId(), report))) {
            listener.heldVolumeChanged(report.volumeId(), Optional.of(report));
        }
    }

    private void withdraw(String volumeId) {
        if (told.remove(volumeId) != null) {
            listener.heldVolumeChanged(volumeId, Optional.empty());
        }
    }
}
