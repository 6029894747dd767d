package io.keelson.authority.election;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Memory.Election;
import io.keelson.authority.step.VolumeState;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// Which voter could lead best across a partial partition, by what the nodes say of their links (A8). That comes
/// seconds after the complaints do, so it steers later elections and ends useless ones.
public record Reachability(VolumeState volume) {
    /// Whether a running node says that it has no link to another.
    public boolean misses(String node, String other) {
        var unreachable = volume.observation().nodeReports().unreachablePeers();
        return volume.alive(node) && unreachable.getOrDefault(node, List.of()).contains(other);
    }

    /// Whether the voter, as primary, would have the attachment and enough replicas, if need be by dropping others.
    boolean canServe(Member voter) {
        return reached(voter) >= volume.minReplicas()
                && volume.attachedNode().filter(node -> cut(voter.node(), node)).isEmpty();
    }

    /// Whether a handover to the voter would not be undone by the next failover.
    boolean mayTakeOver(Member voter, Member primary) {
        Stream<Member> rivals = volume.votingMembers().stream().filter(other -> other.equals(primary) || isUp(other));
        return canServe(voter) || rivals.allMatch(other -> byReach().compare(voter, other) >= 0);
    }

    /// A voter that is better placed than a primary which cannot serve. Each such election is a step up, so they end.
    Optional<Member> betterThan(Member primary) {
        if (canServe(primary) || seemsDown(primary.node())) {
            return Optional.empty();
        }
        return volume.votingMembers().stream()
                .filter(voter -> isUp(voter) && byReach().compare(voter, primary) > 0 && !stillLacksRecords(voter))
                .max(byReach().thenComparing(Elections.byPreference(volume)));
    }

    private Comparator<Member> byReach() {
        return Comparator.comparing(this::canServe).thenComparingLong(this::reached);
    }

    /// It lacked records in the election that this class caused last, and the primary has not given them to it since.
    private boolean stillLacksRecords(Member voter) {
        Election election = volume.election();
        boolean causedHere = election.target() != null && !election.shunned().isEmpty();
        return causedHere
                && !volume.inSync(voter)
                && new Ballot(volume)
                        .eligible().stream().map(Ballot.Answer::voter).noneMatch(voter::equals);
    }

    private long reached(Member voter) {
        return Member.countNodes(volume.members().stream()
                .filter(member -> member.equals(voter) || (isUp(member) && !cut(voter.node(), member.node()))));
    }

    boolean cut(String one, String other) {
        return misses(one, other) || misses(other, one);
    }

    private boolean isUp(Member member) {
        return volume.isOpen(member) && !seemsDown(member.node());
    }

    /// Both ends notice a partition. A node that does not return a complaint has more likely died.
    private boolean seemsDown(String node) {
        return !volume.alive(node)
                || Stream.concat(volume.members().stream().map(Member::node), volume.attachedNode().stream())
                        .anyMatch(other -> misses(other, node) && !misses(node, other));
    }
}
