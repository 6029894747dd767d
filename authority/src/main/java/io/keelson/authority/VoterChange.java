package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/// Which voter set a primary should work towards (A4, A5).
public final class VoterChange {
    private final Authority authority;
    private final String primary;
    private final Map<String, PeerState> peers;
    private final Set<String> absent;
    private final List<String> voters;

    private VoterChange(Authority authority, String primary, Map<String, PeerState> peers, Set<String> absent) {
        this.authority = authority;
        this.primary = primary;
        this.peers = peers;
        this.absent = absent;
        voters = new ArrayList<>(authority.voters());
    }

    /// Returns the next set, or nothing if the present one is right.
    ///
    /// A majority of a returned set is within reach, but may still be catching up.
    ///
    /// @param peers how the primary sees every member, itself included
    /// @param absent the members that have been unreachable for long enough to act on
    public static Optional<List<String>> next(
            Authority authority, String primary, Map<String, PeerState> peers, Set<String> absent) {
        return new VoterChange(authority, primary, peers, absent).next();
    }

    /// The steps make one proposal together, since no set in between may have a majority to propose it.
    private Optional<List<String>> next() {
        admitLearners();
        boolean rebuilding = voters.removeIf(voter -> state(voter) == PeerState.REBUILDING);
        releaseLeavers();
        // Absence alone never takes the set below minReplicas; the need to rebuild a voter may.
        if (rebuilding || nodesWith(this::isPresent) >= authority.minReplicas()) {
            dropAbsentUntilMajority();
        }
        boolean due = !voters.equals(authority.voters()) || minReplicasCanRise();
        return due && hasMajority() ? Optional.of(List.copyOf(voters)) : Optional.empty();
    }

    private void admitLearners() {
        for (Member member : authority.members()) {
            String learner = member.replica();
            boolean fit = member.storeId() != null && !member.leaving() && isInSync(learner);
            // The primary's own replacement waits for a handover: the old must retire before the new one votes (P2).
            if (fit && !voters.contains(learner) && !replaces(learner, primary)) {
                voters.removeIf(voter -> replaces(learner, voter));
                voters.add(learner);
            }
        }
    }

    private boolean replaces(String learner, String voter) {
        return authority.successor(voter).equals(Optional.of(learner));
    }

    private void releaseLeavers() {
        for (Member member : authority.members()) {
            String voter = member.replica();
            if (member.leaving() && !voter.equals(primary) && voters.contains(voter) && mayLeave(voter)) {
                voters.remove(voter);
            }
        }
    }

    /// The others must make a write quorum. If this voter is in sync, those that are too must make one by themselves.
    private boolean mayLeave(String voter) {
        boolean awaitsSwap = authority.successor(voter).isPresent() && !isAbsent(voter);
        Predicate<String> remains = other -> !other.equals(voter) && (isInSync(other) || !isInSync(voter));
        return !awaitsSwap
                && nodesWith(remains) >= authority.minReplicas()
                && count(remains) >= Quorums.majority(voters.size() - 1);
    }

    private void dropAbsentUntilMajority() {
        for (String voter : voters.stream().filter(this::isAbsent).toList()) {
            if (!hasMajority()) {
                voters.remove(voter);
            }
        }
    }

    private boolean minReplicasCanRise() {
        int wanted = authority.spec().minReplicas();
        return authority.minReplicas() < wanted && nodesWith(this::isInSync) >= wanted;
    }

    private boolean hasMajority() {
        return count(this::isPresent) >= Quorums.majority(voters.size());
    }

    private long count(Predicate<String> condition) {
        return voters.stream().filter(condition).count();
    }

    private long nodesWith(Predicate<String> condition) {
        return authority.countNodes(voters.stream().filter(condition));
    }

    private boolean isInSync(String replica) {
        return state(replica) == PeerState.IN_SYNC;
    }

    private boolean isPresent(String replica) {
        return isInSync(replica) || state(replica) == PeerState.CATCHING_UP;
    }

    private boolean isAbsent(String replica) {
        return absent.contains(replica) && state(replica) == PeerState.UNREACHABLE;
    }

    private PeerState state(String replica) {
        return replica.equals(primary) ? PeerState.IN_SYNC : peers.getOrDefault(replica, PeerState.UNREACHABLE);
    }
}
