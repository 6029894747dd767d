package io.keelson.authority;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// What the voters and the attachment say of their connections to the primary (A8).
///
/// A primary that dies leaves its last report behind, so its failure shows only in what the others say.
final class Complaints {
    private final Pass pass;
    private final Member primary;
    private final List<Member> followers;

    Complaints(Pass pass, Member primary) {
        this.pass = pass;
        this.primary = primary;
        followers = pass.draft.votingMembers().stream()
                .filter(voter -> !voter.equals(primary))
                .toList();
    }

    /// The primary has lost its majority or its attachment, and another voter could do better.
    boolean callForElection() {
        return lacksMajority() || (fromAttachment().isPresent() && attachmentHasAlternative());
    }

    /// The primary runs, and misses all who miss it. So it is a partition, and [Reach] knows who could do better.
    boolean returnedByPrimary(Reach reach) {
        Stream<String> attached =
                pass.attachedNode().stream().filter(_ -> fromAttachment().isPresent());
        return Stream.concat(followers.stream().filter(this::complains).map(Member::node), attached)
                .allMatch(node -> reach.misses(primary.node(), node));
    }

    /// As far as anyone can tell, the primary is not serving.
    boolean outOfReach() {
        return lacksMajority() || fromAttachment().isPresent() || (!pass.alive(primary.node()) && !vouchedFor());
    }

    /// It is out of reach, or says itself that it is not serving.
    boolean stalled() {
        return outOfReach()
                || pass.leadership().filter(leadership -> !leadership.serving()).isPresent();
    }

    boolean complains(Member member) {
        return pass.alive(member.node())
                && pass.readyReport(member)
                        .filter(report -> report.unreachablePrimaryEpoch() == pass.draft.epoch)
                        .isPresent();
    }

    /// The voters that should not lead next.
    List<String> suspects() {
        // With one follower, its complaint does not tell which side is cut off. The attached side is the useful one.
        boolean standoff = followers.size() == 1 && pass.draft.isAttachedTo(primary.node());
        return pass.draft.votingMembers().stream()
                .filter(voter -> voter.equals(primary) ? !standoff : !attachmentReaches(voter))
                .map(Member::replica)
                .toList();
    }

    private boolean lacksMajority() {
        return followers.stream().filter(this::complains).count() >= Quorums.fence(pass.draft.voters.size());
    }

    /// A voter beside an attachment that reaches no other is cut off with it, and no alternative.
    private boolean attachmentHasAlternative() {
        return followers.stream()
                .anyMatch(voter -> attachmentReaches(voter)
                        && pass.readyReport(voter).isPresent()
                        && !pass.draft.isAttachedTo(voter.node()));
    }

    private boolean attachmentReaches(Member voter) {
        return fromAttachment()
                .filter(report -> report.unreachableNodes().contains(voter.node()))
                .isEmpty();
    }

    private Optional<AttachmentReport> fromAttachment() {
        return pass.attachmentReport()
                .filter(report -> attachmentAlive() && report.unreachablePrimaryEpoch() == pass.draft.epoch);
    }

    private boolean attachmentAlive() {
        Attachment attachment = pass.draft.attachment;
        return attachment != null && pass.alive(attachment.node());
    }

    /// A node may be cut off from the API server alone. Someone who is not, and does not complain, still reaches it.
    private boolean vouchedFor() {
        return (attachmentAlive() && pass.attachmentReport().isPresent())
                || followers.stream()
                        .anyMatch(voter -> pass.alive(voter.node())
                                && pass.readyReport(voter).isPresent()
                                && !complains(voter));
    }
}
