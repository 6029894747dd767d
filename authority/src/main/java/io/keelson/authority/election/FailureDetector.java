package io.keelson.authority.election;

import io.keelson.authority.AttachmentReport;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// What the voters and the attachment say of their connections to the primary (A8).
///
/// A primary that dies leaves its last report behind, so its failure shows only in what the others say.
public record FailureDetector(VolumeState volume, Member primary) {
    /// Absent while there is no primary.
    public static Optional<FailureDetector> of(VolumeState volume) {
        return volume.primary().map(primary -> new FailureDetector(volume, primary));
    }

    /// The primary has lost its majority or its attachment, and another voter could do better.
    boolean callForElection() {
        return lacksMajority() || (fromAttachment().isPresent() && attachmentHasAlternative());
    }

    /// The primary runs, and misses all who miss it. So it is a partition, and [Reachability] knows who could do
    /// better.
    boolean returnedByPrimary(Reachability reach) {
        Stream<String> attached =
                volume.attachedNode().stream().filter(_ -> fromAttachment().isPresent());
        return Stream.concat(followers().filter(this::complains).map(Member::node), attached)
                .allMatch(node -> reach.misses(primary.node(), node));
    }

    /// As far as anyone can tell, the primary is not serving.
    public boolean outOfReach() {
        return lacksMajority() || fromAttachment().isPresent() || (!volume.alive(primary.node()) && !reachedByOthers());
    }

    /// It is out of reach, or says itself that it is not serving.
    public boolean stalled() {
        return outOfReach() || !volume.leadership().map(Leadership::serving).orElse(true);
    }

    boolean complains(Member member) {
        return volume.alive(member.node())
                && volume.readyReport(member).stream()
                        .anyMatch(report -> report.unreachablePrimaryEpoch() == volume.epoch());
    }

    /// The voters that should not lead next.
    List<String> suspects() {
        // With one follower, its complaint does not tell which side is cut off. The attached side is the useful one.
        boolean standoff = followers().count() == 1 && volume.isAttachedTo(primary.node());
        return volume.votingMembers().stream()
                .filter(voter -> voter.equals(primary) ? !standoff : !attachmentReaches(voter))
                .map(Member::replica)
                .toList();
    }

    private Stream<Member> followers() {
        return volume.votingMembers().stream().filter(voter -> !voter.equals(primary));
    }

    private boolean lacksMajority() {
        return followers().filter(this::complains).count() >= volume.authority().fenceQuorum();
    }

    /// A voter beside an attachment that reaches no other is cut off with it, and no alternative.
    private boolean attachmentHasAlternative() {
        Stream<Member> elsewhere = followers().filter(voter -> !volume.isAttachedTo(voter.node()));
        return elsewhere.anyMatch(voter -> attachmentReaches(voter) && volume.isOpen(voter));
    }

    private boolean attachmentReaches(Member voter) {
        return fromAttachment().stream()
                .noneMatch(report -> report.unreachableNodes().contains(voter.node()));
    }

    private Optional<AttachmentReport> fromAttachment() {
        return volume.attachmentReport()
                .filter(report -> attachmentAlive() && report.unreachablePrimaryEpoch() == volume.epoch());
    }

    private boolean attachmentAlive() {
        return volume.attachedNode().filter(volume::alive).isPresent();
    }

    /// A node may be cut off from the API server alone. Someone who is not, and does not complain, still reaches it.
    private boolean reachedByOthers() {
        return (attachmentAlive() && volume.attachmentReport().isPresent())
                || followers().anyMatch(voter -> volume.isRunning(voter) && !complains(voter));
    }
}
