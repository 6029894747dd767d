package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.Plan.Phase;
import io.keelson.authority.Plan.ReplicaPhase;
import java.util.List;
import java.util.Optional;

/// How the volume and its replicas are doing, once a pass has made its changes.
final class Health {
    private final Pass pass;
    private final Draft draft;
    private final boolean outOfReach;

    Health(Pass pass) {
        this.pass = pass;
        draft = pass.draft;
        outOfReach = pass.primary()
                .filter(primary -> new Complaints(pass, primary).outOfReach())
                .isPresent();
    }

    Phase phase(Notice readiness) {
        if (readiness.reason() != Reason.SERVING) {
            boolean starting = draft.epoch == 0
                    || readiness.reason() == Reason.RESTORING
                    || readiness.reason() == Reason.RESTORE_STALLED
                    || (draft.epoch == 1 && readiness.reason() == Reason.ELECTING);
            return starting ? Phase.PENDING : Phase.UNAVAILABLE;
        }
        return lagging().isEmpty() && !FullDisks.anyVoter(pass) && draft.voters.size() >= draft.spec.replicas()
                ? Phase.HEALTHY
                : Phase.DEGRADED;
    }

    /// The volume is ready if the reason is `SERVING`.
    Notice readiness() {
        if (draft.epoch == 0) {
            return creation();
        }
        Member primary = pass.primary().orElse(null);
        if (primary == null) {
            return election();
        }
        if (outOfReach) {
            List<Member> missing = draft.votingMembers().stream()
                    .filter(voter -> voter.equals(primary) || !pass.alive(voter.node()))
                    .toList();
            return Reason.PRIMARY_UNREACHABLE.because("The primary is out of reach, so I/O waits for "
                    + Words.replicas(missing) + ". Check those nodes and the network." + orSalvage());
        }
        return pass.leadership()
                .flatMap(leadership -> leadership.serving() ? Optional.of(serving()) : writeQuorum())
                .orElseGet(() -> Reason.ELECTING.because("The primary " + Words.replica(primary) + " is starting."));
    }

    private Notice creation() {
        List<Member> unopened = draft.members.stream()
                .filter(member -> pass.readyReport(member).isEmpty())
                .toList();
        return pass.obstacle(ConditionType.PLACED)
                .filter(_ -> draft.members.size() < draft.minReplicas)
                .orElseGet(
                        () -> Reason.CREATING.because("Waiting for the stores of " + Words.replicas(unopened) + "."));
    }

    private Notice election() {
        var ballot = new Ballot(pass);
        List<Member> awaited = ballot.silent();
        if (!ballot.eligible().isEmpty() || (!awaited.isEmpty() && !overdue())) {
            return Reason.ELECTING.because("A primary is being chosen. I/O waits.");
        }
        if (awaited.isEmpty()) {
            List<Member> lost =
                    draft.votingMembers().stream().filter(pass::lost).toList();
            return Reason.NO_FENCE_QUORUM.because("No primary can be chosen safely: it needs the stores of "
                    + Words.replicas(lost) + ", which are lost or damaged. Bring back their disks." + orSalvage());
        }
        return Reason.NO_FENCE_QUORUM.because("No primary can be chosen safely, so I/O waits for "
                + Words.replicas(awaited) + ". Bring back those nodes." + orSalvage());
    }

    private String orSalvage() {
        return Salvaging.isAdvisable(pass)
                ? " If they are gone for good, run kubectl keelson salvage " + draft.volumeName + "."
                : "";
    }

    /// Any working election is over well within this, and raises no alarm.
    private boolean overdue() {
        return pass.pauseOver(draft.election.startedMillis(), pass.settings.calm());
    }

    private Notice serving() {
        int inSync = draft.voters.size() - lagging().size();
        return Reason.SERVING.because(inSync + " of " + draft.spec.replicas() + " replicas are in sync.");
    }

    private Optional<Notice> writeQuorum() {
        int needed = Quorums.write(draft.voters.size(), draft.minReplicas);
        // Every new primary begins with no word from its peers, which is no cause for alarm.
        boolean starting = draft.voters.size() >= needed && !overdue();
        if (draft.voters.size() - lagging().size() >= needed || starting) {
            return Optional.empty();
        }
        List<Member> awaited = draft.members.stream()
                .filter(member -> phase(member) != ReplicaPhase.IN_SYNC)
                .toList();
        return Optional.of(Reason.NO_WRITE_QUORUM.because("A write needs " + needed + " replicas, so I/O waits for "
                + (awaited.isEmpty() ? "more to be placed" : Words.replicas(awaited))
                + ". Bring back or add nodes, or lower spec.minReplicas." + orSalvage()));
    }

    private List<Member> lagging() {
        return draft.votingMembers().stream()
                .filter(voter -> phase(voter) != ReplicaPhase.IN_SYNC)
                .toList();
    }

    ReplicaPhase phase(Member member) {
        return switch (pass.storeState(member)) {
            case LOST, DAMAGED, FAILED, BLOCKED, RETIRED -> ReplicaPhase.FAILED;
            case OPENING -> unknown(member);
            case READY ->
                pass.peerState(member)
                        .filter(_ -> !outOfReach && member.storeId() != null)
                        .map(state -> seenAs(member, state))
                        .orElseGet(() -> unknown(member));
        };
    }

    private ReplicaPhase seenAs(Member member, PeerState state) {
        return switch (state) {
            case UNREACHABLE -> ReplicaPhase.UNREACHABLE;
            case CATCHING_UP -> ReplicaPhase.CATCHING_UP;
            case REBUILDING -> ReplicaPhase.REBUILDING;
            // A learner adds no redundancy until it votes.
            case IN_SYNC -> draft.isVoter(member) ? ReplicaPhase.IN_SYNC : ReplicaPhase.CATCHING_UP;
        };
    }

    private ReplicaPhase unknown(Member member) {
        boolean cutOff = !pass.alive(member.node()) || (outOfReach && draft.isPrimary(member));
        return cutOff ? ReplicaPhase.UNREACHABLE : ReplicaPhase.PENDING;
    }
}
