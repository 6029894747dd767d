package io.keelson.authority.status;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Lineage.Origin;
import io.keelson.authority.Notice;
import io.keelson.authority.PeerState;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.SnapshotReport;
import io.keelson.authority.StoreState;
import io.keelson.authority.election.Ballot;
import io.keelson.authority.election.FailureDetector;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.Plan.ReplicaPhase;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Decision.Wait;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Optional;

/// How the volume and its replicas are doing.
public record Health(VolumeState volume) {
    /// Nothing is replaced for a full disk: the copy would need the space a second time.
    public static Decision explainFullDisks(VolumeState volume) {
        List<Member> full = volume.membersWhere(volume::isFull);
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

    Phase phase(Notice readiness) {
        if (readiness.reason() != Reason.SERVING) {
            Reason reason = readiness.reason();
            boolean filling = reason == Reason.RESTORING || reason == Reason.RESTORE_STALLED;
            boolean starting = volume.epoch() == 0 || filling || (volume.epoch() == 1 && reason == Reason.ELECTING);
            return starting ? Phase.PENDING : Phase.UNAVAILABLE;
        }
        boolean whole = inSync().size() == volume.voters().size()
                && nodesInSync() >= volume.spec().replicas();
        return whole && volume.votersWhere(volume::isFull).isEmpty() ? Phase.HEALTHY : Phase.DEGRADED;
    }

    /// The volume is ready if the reason is `SERVING`. It is not while it is being filled.
    Notice readiness(Decision decided) {
        Notice own = volume.epoch() == 0 ? creation(decided) : service();
        Origin origin = volume.lineage().filling().orElse(null);
        return origin == null || own.reason().warning()
                ? own
                : decided.firstObstacle(ConditionType.READY).orElseGet(() -> filling(origin));
    }

    /// When the readiness turns into an alarm, if nothing else happens.
    Decision alarm() {
        if (volume.primary().isPresent()) {
            boolean starting = !volume.leadership().map(Leadership::serving).orElse(true);
            return starting && !outOfReach() && hasEnoughVoters() ? grace() : Decision.none();
        }
        var ballot = new Ballot(volume);
        boolean awaitsAnswers = ballot.eligible().isEmpty() && !ballot.silent().isEmpty();
        return volume.epoch() > 0 && awaitsAnswers ? grace() : Decision.none();
    }

    /// The volume cannot serve, and cannot elect a primary.
    public boolean stuck() {
        return FailureDetector.of(volume)
                .map(FailureDetector::stalled)
                .orElseGet(() ->
                        volume.epoch() > 0 && new Ballot(volume).eligible().isEmpty());
    }

    private boolean outOfReach() {
        return FailureDetector.of(volume).map(FailureDetector::outOfReach).orElse(false);
    }

    private Notice filling(Origin origin) {
        Optional<SnapshotReport> report = volume.leadership().map(Leadership::snapshots);
        String progress = "The volume is being filled from " + origin.describe() + ": "
                + report.map(SnapshotReport::percentRestored).orElse(0) + "% done.";
        return report.map(SnapshotReport::standstill)
                .map(cause -> Reason.RESTORE_STALLED.because(
                        progress + " It stands still: " + cause + ". It goes on by itself once that is put right."))
                .orElseGet(() -> Reason.RESTORING.because(progress + " It is not served until it is full."));
    }

    private Notice service() {
        Member primary = volume.primary().orElse(null);
        if (primary == null) {
            return election();
        }
        if (outOfReach()) {
            List<Member> missing = volume.votersWhere(voter -> voter.equals(primary) || !volume.alive(voter.node()));
            return Reason.PRIMARY_UNREACHABLE.because("The primary is out of reach, so I/O waits for "
                    + Member.describe(missing) + ". Check those nodes and the network." + orSalvage());
        }
        return volume.leadership()
                .flatMap(leadership -> leadership.serving() ? Optional.of(serving()) : writeQuorum())
                .orElseGet(() -> Reason.ELECTING.because("The primary " + primary.describe() + " is starting."));
    }

    private Notice creation(Decision decided) {
        String unopened = Member.describe(volume.membersWhere(member -> !volume.isOpen(member)));
        return decided.firstObstacle(ConditionType.PLACED)
                .filter(_ -> volume.members().size() < volume.minReplicas())
                .orElseGet(() -> Reason.CREATING.because("Waiting for the stores of " + unopened + "."));
    }

    private Notice election() {
        var ballot = new Ballot(volume);
        List<Member> awaited = ballot.silent();
        if (!ballot.eligible().isEmpty() || (!awaited.isEmpty() && !grace().over())) {
            return Reason.ELECTING.because("A primary is being chosen. I/O waits.");
        }
        if (awaited.isEmpty()) {
            List<Member> lost = volume.votersWhere(volume::lost);
            return Reason.NO_FENCE_QUORUM.because("No primary can be chosen safely: it needs the stores of "
                    + Member.describe(lost) + ", which are lost or damaged. Bring back their disks." + orSalvage());
        }
        return Reason.NO_FENCE_QUORUM.because("No primary can be chosen safely, so I/O waits for "
                + Member.describe(awaited) + ". Bring back those nodes." + orSalvage());
    }

    /// Advises a salvage if an order would be taken, and no voter on a running node may yet make it needless.
    private String orSalvage() {
        boolean advisable = stuck()
                && volume.members().stream()
                        .anyMatch(member -> volume.isComplete(member) && !volume.isHalfFilled(member))
                && volume.votingMembers().stream()
                        .filter(voter -> volume.alive(voter.node()))
                        .map(volume::storeState)
                        .noneMatch(state -> state == StoreState.OPENING || state == StoreState.BLOCKED);
        return advisable
                ? " If they are gone for good, run kubectl keelson salvage "
                        + volume.authority().volumeName() + "."
                : "";
    }

    /// An election raises no alarm until this is over.
    private Wait grace() {
        return volume.sinceElection(VolumeState.SETTLING_TIME);
    }

    private Notice serving() {
        return Reason.SERVING.because(inSync().size() + " of " + volume.spec().replicas() + " replicas are in sync.");
    }

    private Optional<Notice> writeQuorum() {
        int needed = volume.authority().writeQuorum();
        // Every new primary begins with no word from its peers, which is no cause for alarm.
        boolean starting = hasEnoughVoters() && !grace().over();
        if ((inSync().size() >= needed && nodesInSync() >= volume.minReplicas()) || starting) {
            return Optional.empty();
        }
        List<Member> awaited = volume.membersWhere(member -> phase(member) != ReplicaPhase.IN_SYNC);
        return Optional.of(Reason.NO_WRITE_QUORUM.because("A write needs " + needed + " replicas, so I/O waits for "
                + (awaited.isEmpty() ? "more to be placed" : Member.describe(awaited))
                + ". Bring back or add nodes, or lower spec.minReplicas." + orSalvage()));
    }

    private boolean hasEnoughVoters() {
        return volume.voters().size() >= volume.authority().writeQuorum();
    }

    private List<Member> inSync() {
        return volume.votersWhere(voter -> phase(voter) == ReplicaPhase.IN_SYNC);
    }

    private long nodesInSync() {
        return Member.countNodes(inSync().stream());
    }

    public ReplicaPhase phase(Member member) {
        return switch (volume.storeState(member)) {
            case LOST, DAMAGED, FAILED, BLOCKED, RETIRED -> ReplicaPhase.FAILED;
            case OPENING -> unknown(member);
            case READY ->
                volume.peerState(member)
                        .filter(_ -> !outOfReach() && member.storeId() != null)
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
            case IN_SYNC -> volume.isVoter(member) ? ReplicaPhase.IN_SYNC : ReplicaPhase.CATCHING_UP;
        };
    }

    private ReplicaPhase unknown(Member member) {
        boolean cutOff = !volume.alive(member.node()) || (volume.isPrimary(member) && outOfReach());
        return cutOff ? ReplicaPhase.UNREACHABLE : ReplicaPhase.PENDING;
    }
}
