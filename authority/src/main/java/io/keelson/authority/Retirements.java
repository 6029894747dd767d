package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Retirement;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/// The record of identities that are gone for good, and when their stores may go too (P2, P5).
final class Retirements {
    /// How many of the latest stay on record although nothing needs them.
    static final int HISTORY = 16;

    private Retirements() {}

    static void retireLeavingLearners(Pass pass) {
        for (Member member : List.copyOf(pass.draft.members)) {
            if (member.leaving() && !pass.draft.isVoter(member)) {
                retire(pass, member, reason(pass, member));
            }
        }
    }

    private static String reason(Pass pass, Member member) {
        if (Evacuation.hasTurn(pass, member)) {
            return EvacuationProgress.EVACUATED;
        }
        if (member.replacement() == null) {
            return "Surplus";
        }
        if (pass.lost(member)) {
            return "StoreLost";
        }
        if (pass.askedToGo(member)) {
            return "Requested";
        }
        if (!pass.alive(member.node())) {
            return "NodeGone";
        }
        return pass.draft.troubleSinceMillis.containsKey(member.replica()) ? "OpenTimeout" : "Replaced";
    }

    static void retire(Pass pass, Member member, String reason) {
        Draft draft = pass.draft;
        String time = pass.observation.now().truncatedTo(ChronoUnit.SECONDS).toString();
        draft.members.remove(member);
        draft.troubleSinceMillis.remove(member.replica());
        draft.onTrial.remove(member.replica());
        draft.retired.add(new Retirement(member.replica(), member.replacement(), reason, time));
        pass.events.add(Reason.REPLICA_RETIRED.because("Retired " + Words.replica(member) + " (" + reason
                + "). Its store is kept until its Replica is deleted."));
    }

    /// Forgetting a retirement revives nothing: only members count, and [Identities] gives out no name twice.
    static void prune(Pass pass) {
        List<Retirement> retired = pass.draft.retired;
        if (retired.size() <= HISTORY) {
            return;
        }
        Authority authority = pass.draft.build();
        Set<String> existing = pass.request.replicaRequests().keySet();
        Set<String> needed = new HashSet<>(existing);
        Stream.concat(
                        authority.members().stream().map(Member::replica),
                        existing.stream()
                                .filter(replica -> pass.requestFor(replica).delete()))
                .forEach(replica -> needed.addAll(authority.replacements(replica)));
        retired.subList(0, retired.size() - HISTORY).removeIf(retirement -> !needed.contains(retirement.replica()));
    }

    /// The retired stores that a person has deleted, each once its replacement has become a voter.
    static List<String> destroyable(Pass pass, Authority authority) {
        return authority.retired().stream()
                .map(Retirement::replica)
                .filter(replica -> pass.requestFor(replica).delete())
                .filter(replica -> authority
                        .successor(replica)
                        .map(authority.voters()::contains)
                        .orElse(true))
                .toList();
    }
}
