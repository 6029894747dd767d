package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Plan.ConditionType;
import java.util.List;

/// What full disks mean for a volume. Nothing is replaced for them: the copy would need the space a second time.
final class FullDisks {
    private FullDisks() {}

    static boolean isFull(Pass pass, Member member) {
        return pass.readyReport(member).filter(ReplicaReport::full).isPresent();
    }

    static boolean anyVoter(Pass pass) {
        return pass.draft.votingMembers().stream().anyMatch(voter -> isFull(pass, voter));
    }

    /// Whether writes can go on under a primary that has room.
    static boolean enoughHaveRoom(Pass pass) {
        return pass.draft.votingMembers().stream()
                        .filter(voter -> pass.inSync(voter) && !isFull(pass, voter))
                        .count()
                >= pass.draft.minReplicas;
    }

    static void explain(Pass pass) {
        List<Member> full = pass.draft.members.stream()
                .filter(member -> isFull(pass, member))
                .toList();
        if (full.isEmpty()) {
            return;
        }
        boolean waiting = pass.leadership().isPresent() && anyVoter(pass) && !enoughHaveRoom(pass);
        pass.obstruct(
                ConditionType.PLACED,
                Reason.DISK_FULL.because("There is no room on the disk of " + Words.replicas(full)
                        + (waiting ? ", so writes wait; reads and trims go on" : "")
                        + ". Nothing is lost. Trim or delete volumes, snapshots or retired Replicas, free other space"
                        + " there, or replace the replica."));
    }
}
