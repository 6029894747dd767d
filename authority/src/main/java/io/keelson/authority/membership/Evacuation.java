package io.keelson.authority.membership;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Reason;
import io.keelson.authority.election.Reachability;
import io.keelson.authority.maintenance.EvacuationProgress;
import io.keelson.authority.plan.Plan.ReplicaPhase;
import io.keelson.authority.status.Health;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Step;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// Moves a replica off an evacuated disk or a drained node when its turn comes, and calls the move off if that order
/// ends. The old replica votes until the new one does (P2).
public record Evacuation(VolumeState volume, Member old) {
    public static Decision decide(VolumeState volume) {
        return Step.forEach(volume, volume.members(), (state, member) -> new Evacuation(state, member).decide());
    }

    private Decision decide() {
        if (!volume.members().contains(old)) {
            return Decision.none(); // It was the new replica of a move that has just been called off.
        }
        if (!volume.isEvacuated(old)) {
            return old.leaving() && hasTurn() ? undo() : Decision.none();
        }
        if (!old.leaving()) {
            return begin();
        }
        return successors().stream()
                .filter(next -> plainlyDown(next) || volume.isFull(next))
                .findFirst()
                .map(next -> block(cannot() + ": the new replica " + next.describe()
                        + " is down, or its disk is full. Repair that, or evacuate that node too."))
                .orElseGet(Decision::none);
    }

    private boolean hasTurn() {
        return volume.orders(old.node()).moving().contains(old.replica());
    }

    private Decision begin() {
        // A volume that is short of a replica needs its spare node to heal.
        var health = new Health(volume);
        List<Member> absent = volume.staying().stream()
                .filter(other -> !volume.isEvacuated(other) && isAbsent(health.phase(other)))
                .toList();
        if (absent.stream().anyMatch(this::plainlyDown)) {
            return block(
                    cannot() + " while " + Member.describe(absent) + " is down. Bring that back, or replace it first.");
        }
        var placement = new Placement(volume, old, null);
        Optional<Placement.Site> site = placement.best();
        if (site.isEmpty()) {
            return block(placement.shortage(cannot()).message());
        }
        if (!absent.isEmpty() || !volume.mayDismiss() || !hasTurn()) {
            return Decision.refuse(old, Reason.EVACUATING.because(old.describe() + " waits for its turn to be moved."));
        }
        // A primary cannot swap itself for its own replacement. So an only replica gets none: it is surplus to a new
        // one, which votes beside it and then takes over.
        boolean paired = volume.members().size() > 1;
        String cause = volume.orders(old.node()).displaces(old) ? "node is being drained" : "disk is being evacuated";
        return new Replacement(volume, old).start(placement.learner(site.get(), null), paired, "its " + cause);
    }

    /// A move goes on if the volume has come to need it.
    private Decision undo() {
        boolean successorVotes = successors().stream().anyMatch(volume::isVoter);
        if (!volume.inSync(old) || volume.askedToGo(old) || successorVotes) {
            return Decision.none();
        }
        Stream<Member> unneeded = successors().stream().limit(1);
        return new Decision.UpdateMember(old.staying())
                .and(Decision.all(unneeded.map(next -> Retirements.retire(volume, next, EvacuationProgress.UNDONE))));
    }

    private List<Member> successors() {
        Optional<Member> successor = volume.authority().successor(old.replica()).flatMap(volume::member);
        return old.replacement() == null ? volume.staying() : successor.stream().toList();
    }

    private static boolean isAbsent(ReplicaPhase phase) {
        return phase == ReplicaPhase.UNREACHABLE || phase == ReplicaPhase.FAILED;
    }

    /// Not just unheard of for a moment, as after each election.
    private boolean plainlyDown(Member member) {
        ReplicaPhase phase = new Health(volume).phase(member);
        var reach = new Reachability(volume);
        boolean missed = volume.primary().stream().anyMatch(primary -> reach.misses(primary.node(), member.node()));
        return phase == ReplicaPhase.FAILED
                || (phase == ReplicaPhase.UNREACHABLE && (missed || !volume.alive(member.node())));
    }

    private Decision block(String why) {
        return Decision.refuse(old, Reason.EVACUATION_BLOCKED.because(why));
    }

    private String cannot() {
        return "Cannot move " + old.describe();
    }
}
