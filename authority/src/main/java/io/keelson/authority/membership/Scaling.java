package io.keelson.authority.membership;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.Collections;
import java.util.Comparator;
import java.util.Optional;

/// Keeps the number of replicas at `spec.replicas`, from the first placement on.
public final class Scaling {
    private Scaling() {}

    /// A voter that is being replaced may be the primary, which needs a second replica to hand over to.
    private static int wanted(VolumeState volume) {
        boolean moving = volume.voters().stream()
                .anyMatch(voter -> volume.authority().successor(voter).isPresent());
        return Math.max(volume.spec().replicas(), moving ? 2 : 1);
    }

    public static Decision grow(VolumeState volume) {
        if (!volume.members().isEmpty()) {
            return addMissing(volume);
        }
        var placement = new Placement(volume, null, null);
        int needed = volume.minReplicas();
        long possible = placement.nodesWithRoom();
        if (possible < needed) {
            String context =
                    "The volume needs " + needed + " of its replicas to start, and there is a place for " + possible;
            return Decision.unplaced(placement.shortage(context));
        }
        return new Decision.AwaitStores(volume.nowMillis()).and(addMissing(volume));
    }

    private static Decision addMissing(VolumeState volume) {
        int placed = volume.staying().size();
        if (placed >= wanted(volume)) {
            return Decision.none();
        }
        var placement = new Placement(volume, null, null);
        Optional<Placement.Site> site = placement.best();
        if (site.isEmpty()) {
            String context = "Only " + placed + " of " + wanted(volume) + " replicas are placed";
            return Decision.unplaced(placement.shortage(context));
        }
        Decision added = Placement.announced(placement.learner(site.get(), null));
        return added.and(addMissing(volume.after(added)));
    }

    public static Decision shrink(VolumeState volume) {
        if (!volume.mayDismiss() || volume.staying().size() <= wanted(volume)) {
            return Decision.none();
        }
        var dismissed = new Decision.UpdateMember(
                Collections.min(volume.staying(), byWorth(volume)).leavingFor(null));
        return dismissed.and(shrink(volume.after(dismissed)));
    }

    private static Comparator<Member> byWorth(VolumeState volume) {
        return Comparator.comparing(volume::isVoter)
                .thenComparing(volume::inSync)
                .thenComparing(member -> !volume.askedToGo(member) && !volume.isEvacuated(member))
                .thenComparing(member -> !volume.sharesNode(member))
                .thenComparing(volume::promoted)
                .thenComparing(member -> volume.isAttachedTo(member.node()))
                .thenComparing(member -> aloneInZone(volume, member))
                .thenComparing(volume::isPrimary)
                .thenComparing(Member::replica, Comparator.reverseOrder());
    }

    private static boolean aloneInZone(VolumeState volume, Member member) {
        Optional<String> zone = volume.node(member.node()).map(NodeFacts::zone);
        return volume.staying().stream()
                .noneMatch(other -> !other.equals(member)
                        && volume.node(other.node()).map(NodeFacts::zone).equals(zone));
    }
}
