package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Memory.Election;
import io.keelson.authority.Plan.ConditionType;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/// Keeps the number of replicas at `spec.replicas`, from the first placement on.
final class Staffing {
    private Staffing() {}

    /// Whether members may be told to leave. Without a primary nobody knows which copies are good.
    static boolean mayDismiss(Pass pass) {
        return pass.draft.epoch == 0 || pass.leadership().isPresent();
    }

    /// A store's ID is recorded once, and never replaced (A6).
    static void recordStores(Pass pass) {
        if (awaitsFirstStores(pass)) {
            return;
        }
        for (Member member : List.copyOf(pass.draft.members)) {
            pass.report(member)
                    .filter(report -> member.storeId() == null && report.state() == StoreState.READY)
                    .map(ReplicaReport::storeId)
                    .ifPresent(storeId -> pass.draft.recordStore(member, storeId));
        }
    }

    /// A new volume's stores open within moments of each other, so one write can record them all.
    static boolean awaitsFirstStores(Pass pass) {
        Draft draft = pass.draft;
        return draft.epoch == 0
                && draft.members.stream().anyMatch(member -> pass.storeState(member) == StoreState.OPENING)
                && !pass.pauseOver(draft.election.startedMillis(), pass.settings.creationWait());
    }

    /// A voter that is being replaced may be the primary, which needs a second replica to hand over to.
    private static int wanted(Draft draft) {
        Authority authority = draft.build();
        boolean moving = draft.voters.stream()
                .anyMatch(voter -> authority.successor(voter).isPresent());
        return Math.max(draft.spec.replicas(), moving ? 2 : 1);
    }

    static void grow(Pass pass) {
        Draft draft = pass.draft;
        var placement = new Placement(pass, null, null);
        if (draft.members.isEmpty()) {
            long possible = placement.nodesWithRoom();
            if (possible < draft.minReplicas) {
                pass.obstruct(
                        ConditionType.PLACED,
                        placement.shortage("The volume needs " + draft.minReplicas
                                + " of its replicas to start, and there is a place for " + possible));
                return;
            }
            draft.election = new Election(pass.nowMillis, null, List.of());
        }
        for (int placed = draft.staying().size(); placed < wanted(draft); placed++) {
            Optional<Placement.Site> site = placement.best();
            if (site.isEmpty()) {
                pass.obstruct(
                        ConditionType.PLACED,
                        placement.shortage("Only " + placed + " of " + wanted(draft) + " replicas are placed"));
                return;
            }
            placement.add(site.get(), Identities.generate(pass));
        }
    }

    static void shrink(Pass pass) {
        Draft draft = pass.draft;
        if (!mayDismiss(pass)) {
            return;
        }
        while (draft.staying().size() > wanted(draft)) {
            draft.markLeaving(Collections.min(draft.staying(), byWorth(pass)), null);
        }
    }

    private static Comparator<Member> byWorth(Pass pass) {
        Draft draft = pass.draft;
        return Comparator.comparing(draft::isVoter)
                .thenComparing(pass::inSync)
                .thenComparing(member -> !pass.askedToGo(member) && !Evacuation.isOrdered(pass, member))
                .thenComparing(pass::promoted)
                .thenComparing(member -> draft.isAttachedTo(member.node()))
                .thenComparing(member -> aloneInZone(pass, member))
                .thenComparing(draft::isPrimary)
                .thenComparing(Member::replica, Comparator.reverseOrder());
    }

    private static boolean aloneInZone(Pass pass, Member member) {
        Optional<String> zone = pass.node(member.node()).map(NodeFacts::zone);
        return pass.draft.staying().stream()
                .noneMatch(other -> !other.equals(member)
                        && pass.node(other.node()).map(NodeFacts::zone).equals(zone));
    }

    /// All stores are empty at this point, so any of them can be the first voters. The others join as learners.
    static void beginFirstEpoch(Pass pass) {
        Draft draft = pass.draft;
        List<String> open = draft.members.stream()
                .filter(member -> pass.readyReport(member).isPresent())
                .map(Member::replica)
                .toList();
        if (draft.epoch > 0 || open.size() < draft.minReplicas || Restoring.awaitsGrant(draft)) {
            return;
        }
        if (open.size() == draft.members.size()
                || pass.pauseOver(draft.election.startedMillis(), pass.settings.creationWait())) {
            Ratification.install(draft, open);
            Elections.begin(pass, Reason.NEW_EPOCH.because("the first stores are ready"));
        }
    }
}
