package io.keelson.authority.membership;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.authority.election.Elections;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Optional;

/// Records new stores, and gives a new volume its first voters.
public final class Bootstrap {
    private Bootstrap() {}

    /// A store's ID is recorded once, and never replaced (A6).
    public static Decision recordStores(VolumeState volume) {
        return volume.firstStores()
                .then(() -> Decision.all(volume.members().stream().flatMap(member -> record(volume, member).stream())));
    }

    private static Optional<Decision> record(VolumeState volume, Member member) {
        return volume.report(member)
                .filter(report -> member.storeId() == null && report.state() == StoreState.READY)
                .map(ReplicaReport::storeId)
                .map(storeId -> new Decision.UpdateMember(member.withStore(storeId)));
    }

    /// All stores are empty at this point, so any of them can be the first voters. The others join as learners.
    public static Decision beginFirstEpoch(VolumeState volume) {
        List<String> open = volume.membersWhere(volume::isOpen).stream()
                .map(Member::replica)
                .toList();
        boolean awaitsGrant =
                volume.lineage().filling().stream().anyMatch(origin -> origin.snapshot() == 0 && !origin.fromImport());
        if (volume.epoch() > 0 || open.size() < volume.minReplicas() || awaitsGrant) {
            return Decision.none();
        }
        Decision begin = new Decision.InstallVoters(open)
                .and(Elections.begin(volume, Reason.NEW_EPOCH.because("the first stores are ready")));
        return open.size() == volume.members().size()
                ? begin
                : volume.sinceElection(VolumeState.CREATION_WAIT).then(() -> begin);
    }
}
