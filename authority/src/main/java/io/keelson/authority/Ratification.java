package io.keelson.authority;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.ReplicaReport.Leadership;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/// Answers the primary's proposal of a voter set (A4).
final class Ratification {
    private Ratification() {}

    static void decide(Pass pass) {
        Draft draft = pass.draft;
        pass.leadership()
                .map(Leadership::proposal)
                .filter(proposal -> proposal.epoch() == draft.epoch)
                .filter(proposal -> proposal.membershipVersion() == draft.membershipVersion)
                .ifPresent(proposal -> answer(pass, proposal.voters()));
    }

    private static void answer(Pass pass, List<String> voters) {
        Draft draft = pass.draft;
        String named = String.join(", ", voters);
        Optional<String> objection = objection(pass, voters);
        if (objection.isPresent()) {
            draft.membershipVersion++;
            pass.events.add(
                    Reason.PROPOSAL_REFUSED.because("The voters " + named + " were refused: " + objection.get() + "."));
            return;
        }
        install(draft, voters);
        pass.events.add(Reason.VOTERS_CHANGED.because("The voters are " + named + ", and a write needs "
                + Quorums.write(voters.size(), draft.minReplicas) + "."));
    }

    static void install(Draft draft, List<String> voters) {
        draft.voters = voters;
        draft.membershipVersion++;
        draft.onTrial.removeAll(voters);
        if (voters.size() >= draft.spec.minReplicas()) {
            draft.minReplicas = draft.spec.minReplicas();
        }
    }

    private static Optional<String> objection(Pass pass, List<String> voters) {
        Authority authority = pass.draft.build();
        if (!voters.contains(requireNonNull(authority.primary()).replica())) {
            return Optional.of("the primary is not among them");
        }
        for (String voter : voters) {
            if (authority.member(voter).map(Member::storeId).isEmpty()) {
                return Optional.of(voter + " is retired, or has no recorded store");
            }
            if (Collections.frequency(voters, voter) > 1) {
                return Optional.of(voter + " is named twice");
            }
            if (authority.successor(voter).filter(voters::contains).isPresent()) {
                return Optional.of(voter + " must retire before its replacement votes");
            }
        }
        return Optional.empty();
    }
}
