package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.Plan.ReplicaPhase;
import java.util.List;
import java.util.Optional;

/// Moves a replica off an evacuated disk or a drained node when its turn comes, and calls the move off if that order
/// ends. The old replica votes until the new one does (P2).
final class Evacuation {
    private final Pass pass;
    private final Draft draft;
    private final Member old;

    private Evacuation(Pass pass, Member old) {
        this.pass = pass;
        this.draft = pass.draft;
        this.old = old;
    }

    static void decide(Pass pass) {
        for (Member member : List.copyOf(pass.draft.members)) {
            if (pass.draft.members.contains(member)) {
                new Evacuation(pass, member).decide();
            }
        }
    }

    static boolean isOrdered(Pass pass, Member member) {
        return pass.orders(member.node()).evacuates(member);
    }

    static boolean hasTurn(Pass pass, Member member) {
        return pass.orders(member.node()).moving().contains(member.replica());
    }

    private void decide() {
        if (!isOrdered(pass, old)) {
            if (old.leaving() && hasTurn(pass, old)) {
                undo();
            }
        } else if (old.leaving()) {
            heirs().stream()
                    .filter(heir -> plainlyDown(heir) || FullDisks.isFull(pass, heir))
                    .findFirst()
                    .ifPresent(heir -> block(cannot() + ": the new replica " + Words.replica(heir)
                            + " is down, or its disk is full. Repair that, or evacuate that node too."));
        } else {
            begin();
        }
    }

    private void begin() {
        // A volume that is short of a replica needs its spare node to heal.
        var health = new Health(pass);
        List<Member> absent = draft.staying().stream()
                .filter(other -> !isOrdered(pass, other) && isAbsent(health.phase(other)))
                .toList();
        var placement = new Placement(pass, old, null);
        Optional<Placement.Site> site = placement.best();
        if (absent.stream().anyMatch(this::plainlyDown)) {
            block(cannot() + " while " + Words.replicas(absent) + " is down. Bring that back, or replace it first.");
        } else if (site.isEmpty()) {
            block(placement.shortage(cannot()).message());
        } else if (absent.isEmpty() && Staffing.mayDismiss(pass) && hasTurn(pass, old)) {
            start(placement, site.get());
        } else {
            hold(Reason.EVACUATING.because(Words.replica(old) + " waits for its turn to be moved."));
        }
    }

    /// A primary cannot swap itself for its own replacement. So an only replica gets none: it is surplus to a new
    /// one, which votes beside it and then takes over.
    private void start(Placement placement, Placement.Site site) {
        boolean alone = draft.members.size() == 1;
        Member heir = placement.add(site, Identities.generate(pass));
        draft.markLeaving(old, alone ? null : heir.replica());
        String cause = pass.orders(old.node()).displaces(old) ? "node is being drained" : "disk is being evacuated";
        pass.events.add(Reason.REPLACING.because(
                "Replacing " + Words.replica(old) + " with " + Words.replica(heir) + ": its " + cause + "."));
    }

    /// A move goes on if the volume has come to need it.
    private void undo() {
        List<Member> heirs = heirs();
        if (!pass.inSync(old) || pass.askedToGo(old) || heirs.stream().anyMatch(draft::isVoter)) {
            return;
        }
        draft.markStaying(old);
        heirs.stream().limit(1).forEach(heir -> Retirements.retire(pass, heir, EvacuationProgress.UNDONE));
    }

    private List<Member> heirs() {
        return old.replacement() == null
                ? draft.staying()
                : draft.build().successor(old.replica()).flatMap(draft::member).stream()
                        .toList();
    }

    private static boolean isAbsent(ReplicaPhase phase) {
        return phase == ReplicaPhase.UNREACHABLE || phase == ReplicaPhase.FAILED;
    }

    /// Not just unheard of for a moment, as after each election.
    private boolean plainlyDown(Member member) {
        ReplicaPhase phase = new Health(pass).phase(member);
        boolean missed = pass.primary()
                .filter(primary -> new Reach(pass).misses(primary.node(), member.node()))
                .isPresent();
        return phase == ReplicaPhase.FAILED
                || (phase == ReplicaPhase.UNREACHABLE && (missed || !pass.alive(member.node())));
    }

    private void block(String why) {
        hold(Reason.EVACUATION_BLOCKED.because(why));
    }

    private void hold(Notice notice) {
        pass.refusals.put(old.replica(), notice);
        pass.obstruct(ConditionType.ACCEPTED, notice);
    }

    private String cannot() {
        return "Cannot move " + Words.replica(old);
    }
}
