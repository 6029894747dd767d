package io.keelson.authority.status;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Reason;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.List;

/// What full disks mean for a volume. Nothing is replaced for them: the copy would need the space a second time.
public final class FullDisks {
    private FullDisks() {}

    public static Decision explain(VolumeState volume) {
        List<Member> full = volume.members().stream().filter(volume::isFull).toList();
        if (full.isEmpty()) {
            return Decision.none();
        }
        boolean waiting =
                volume.leadership().isPresent() && full.stream().anyMatch(volume::isVoter) && !volume.enoughHaveRoom();
        return Decision.unplaced(Reason.DISK_FULL.because("There is no room on the disk of " + Member.describe(full)
                + (waiting ? ", so writes wait; reads and trims go on" : "")
                + ". Nothing is lost. Trim or delete volumes, snapshots or retired Replicas, free other space"
                + " there, or replace the replica."));
    }
}
