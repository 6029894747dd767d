package io.keelson.engine.simulation.mutation;

import static io.keelson.engine.simulation.mutation.Patch.authority;

import java.util.List;

/// Mistakes in the operator's decisions.
@SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable, and so are its records.
enum PlannerMutation implements Mutation {
    RATIFY_ACROSS_AN_EPOCH(authority(
            "Ratification",
            "volume.leadership().map(Leadership::proposal).filter(proposal -> proposal.epoch() == volume.epoch())",
            """
                    volume.reports().stream().map(report -> report.leadership())
                        .filter(old -> old != null && old.proposal() != null && volume.primary().isPresent())
                        .map(Leadership::proposal).findFirst()""")),
    HIGHER_REVISION_PASSES_FOR_LATER(authority(
            "Ancestry",
            "long distance = later.revision() - earlier.revision();",
            "long distance = later.revision() - earlier.revision(); if (true) return distance >= 0;")),
    SURVEY_WAITS_FOR_NOBODY(authority("RollbackRecovery", "if (!awaited.isEmpty())", "if (false)")),
    RESTORED_STATUS_WINS(
            authority("RollbackRecovery", "resumeFrom(survey.branches().getFirst())", "resumeFrom(volume.observed())")),
    ANSWERS_FROM_A_BACKUP_ELECT(authority("Elections", "if (beganUnwatched(volume))", "if (false)")),
    ELECT_THOUGH_NOBODY_IS_BETTER_PLACED(authority("Failover", "&& !detector.returnedByPrimary(reach)", "")),
    SMALLER_FENCE_QUORUM(authority(
            "Ballot", "volume.authority().fenceQuorum()", "Math.max(1, volume.authority().fenceQuorum() - 1)")),
    NEW_ATTACHMENT_KEEPS_THE_EPOCH(
            authority("Attachments", "volume.epoch() > 0", "false"),
            authority("Attachments", "volume.authority().primary() != null", "false")),
    MOVE_KEEPS_THE_EPOCH(
            authority("MovedDisks", "member.on(node)).and(Elections.begin(volume, cause))", "member.on(node))")),
    MOVED_VOTER_COUNTS_AT_ONCE(authority("Ballot", "|| volume.memory().moved().contains(voter.replica())", "")),
    OUTDATED_CLONE_IS_FOLLOWED(authority(
            "MovedDisks",
            "promised >= knownPromise(volume, member)",
            "isInUse(volume, member) ? promised >= knownPromise(volume, member) : true")),
    CLONE_IS_NOT_OUTDATED(
            authority("MovedDisks", "return outdateCopies(volume, member, nodes);", "return Decision.none();")),
    LEARNER_BLOCKS_A_MOVED_VOTER(authority("MovedDisks", "volume.isVoter(member) && !volume.isVoter(other)", "false")),
    TWO_REPLICAS_KEEP_ONE_NODE(authority("Replacement", "volume.sharesNode(old)", "false")),
    OLD_REPORTS_DEPOSE_AT_ONCE(authority("Failover", "return volume.isOfNamedIncarnation(report) ?", "return true ?")),
    OLD_INCARNATION_IS_NAMED_AGAIN(authority("Attachments", "report -> isCurrent(volume, report)", "report -> true")),
    SECOND_REPLACEMENT(authority("Replacement", "members = volume.staying()", "members = volume.members()")),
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
