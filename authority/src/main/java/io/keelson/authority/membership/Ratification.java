package io.keelson.authority.membership;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/// Answers the primary's proposal of a voter set (A4).
public final class Ratification {
    private Ratification() {}

    public static Decision decide(VolumeState volume) {
        return volume.leadership()
                .map(Leadership::proposal)
                .filter(proposal -> proposal.epoch() == volume.epoch())
                .filter(proposal ->
                        proposal.membershipVersion() == volume.authority().membershipVersion())
                .map(proposal -> answer(volume, proposal.voters()))
                .orElseGet(Decision::none);
    }

    private static Decision answer(VolumeState volume, List<String> voters) {
        String named = String.join(", ", voters);
        Optional<String> objection = objection(volume.authority(), voters);
        if (objection.isPresent()) {
            String news = "The voters " + named + " were refused: " + objection.get() + ".";
            return new Decision.RefuseProposal().and(Decision.event(Reason.PROPOSAL_REFUSED, news));
        }
        var installed = new Decision.InstallVoters(voters);
        int needed = volume.after(installed).authority().writeQuorum();
        return installed.and(Decision.event(
                Reason.VOTERS_CHANGED, "The voters are " + named + ", and a write needs " + needed + "."));
    }

    private static Optional<String> objection(Authority authority, List<String> voters) {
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
