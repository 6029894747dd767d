package io.keelson.engine.simulation.mutation;

import static io.keelson.engine.simulation.mutation.Patch.authority;

import java.util.List;

/// Mistakes in the operator's decisions.
@SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable, and so are its records.
enum PlannerMutation implements Mutation {
    RATIFY_ACROSS_AN_EPOCH(authority(
            "Ratification",
            "pass.leadership().map(Leadership::proposal).filter(proposal -> proposal.epoch() == draft.epoch)",
            """
                    pass.reports().stream().map(ReplicaReport::leadership)
                        .filter(old -> old != null && old.proposal() != null && draft.primary != null)
                        .map(Leadership::proposal).findFirst()""")),
    HIGHER_REVISION_PASSES_FOR_LATER(authority(
            "Ancestry",
            "long distance = later.revision() - earlier.revision();",
            "long distance = later.revision() - earlier.revision(); if (true) return distance >= 0;")),
    ROLL_CALL_WAITS_FOR_NOBODY(authority("Reinstatement", "if (!awaited.isEmpty())", "if (false)")),
    RESTORED_STATUS_WINS(
            authority("Reinstatement", "resumeFrom(roll.branches().getFirst())", "resumeFrom(pass.observed)")),
    ANSWERS_FROM_A_BACKUP_ELECT(authority("Elections", "if (beganUnwatched(pass))", "if (false)")),
    ELECT_THOUGH_NOBODY_IS_BETTER_PLACED(authority("Failover", "&& !complaints.returnedByPrimary(reach)", "")),
    SMALLER_FENCE_QUORUM(authority(
            "Ballot",
            "Quorums.fence(pass.draft.voters.size())",
            "Math.max(1, Quorums.fence(pass.draft.voters.size()) - 1)")),
    NEW_ATTACHMENT_KEEPS_THE_EPOCH(
            authority("Attachments", "if (pass.draft.epoch > 0)", "if (false)"),
            authority("Attachments", "if (pass.draft.primary != null)", "if (false)")),
    MOVE_KEEPS_THE_EPOCH(authority("Relocation", "Elections.begin(pass,", "pass.events.add(")),
    MOVED_VOTER_COUNTS_AT_ONCE(authority("Ballot", "|| pass.draft.moved.contains(voter.replica())", "")),
    OUTDATED_CLONE_IS_FOLLOWED(authority(
            "MovedDisks",
            "promised >= knownPromise(pass, member)",
            "isInUse(pass, member) ? promised >= knownPromise(pass, member) : true")),
    CLONE_IS_NOT_OUTDATED(authority("MovedDisks", "outdateCopies(pass, member, nodes);", "")),
    SECOND_REPLACEMENT(authority(
            "Replacement", "pass.draft.staying().stream()", "java.util.List.copyOf(pass.draft.members).stream()")),
    REPLACEMENT_VOTES_BEFORE_RETIREMENT(
            authority("VoterChange", "voters.removeIf(voter -> replaces(learner, voter));", ""),
            authority("Ratification", "authority.successor(voter).filter(voters::contains).isPresent()", "false"));

    private final List<Patch> patches;

    PlannerMutation(Patch... patches) {
        this.patches = List.of(patches);
    }

    @Override
    public List<Patch> patches() {
        return patches;
    }

    static Patch rebuildingVoterStays() {
        return authority("VoterChange", "voters.removeIf(voter -> state(voter) == PeerState.REBUILDING)", "false");
    }
}
