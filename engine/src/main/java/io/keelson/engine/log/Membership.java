package io.keelson.engine.log;

import io.keelson.authority.Authority;
import io.keelson.authority.PeerState;
import io.keelson.authority.Proposal;
import io.keelson.authority.Quorums;
import io.keelson.authority.VoterChange;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// A primary's voters, and its one proposal to change them (A4).
///
/// A new set is first *prepared*: commits need both sets, so that the new one comes to hold all that is committed
/// even under load. Only then is it proposed, and from then on it cannot be withdrawn.
final class Membership {
    private final String primary;
    private Authority authority;
    private boolean nodesAreShared;
    private @Nullable List<String> next;
    private @Nullable Proposal proposal;

    Membership(String primary, Authority authority) {
        this.primary = primary;
        this.authority = authority;
        update(authority);
    }

    Authority authority() {
        return authority;
    }

    @Nullable
    Proposal proposal() {
        return proposal;
    }

    void update(Authority latest) {
        if (latest.membershipVersion() != authority.membershipVersion()) {
            next = null;
            proposal = null;
        }
        authority = latest;
        nodesAreShared = latest.nodes().size() < latest.members().size();
    }

    boolean isVoter(String replica) {
        return authority.voters().contains(replica) || (next != null && next.contains(replica));
    }

    boolean areEnoughWithPrimary(Stream<String> replicas) {
        return authority.countNodes(Stream.concat(replicas, Stream.of(primary))) >= authority.minReplicas();
    }

    void prepare(Map<String, PeerState> peers, Set<String> absent) {
        if (proposal == null) {
            next = VoterChange.next(authority, primary, peers, absent).orElse(null);
        }
    }

    /// Proposes the prepared set if a majority of it holds `lsn`. Returns whether it did.
    boolean proposeIfHeld(long lsn, ToLongFunction<String> durableLsn) {
        if (next == null || proposal != null || heldBy(Quorums.majority(next.size()), next, durableLsn) < lsn) {
            return false;
        }
        proposal = new Proposal(authority.epoch(), authority.membershipVersion(), next);
        return true;
    }

    /// The last record that is durable on a write quorum of each set, or -1.
    long heldByWriteQuorum(ToLongFunction<String> durableLsn) {
        long held = heldByWriteQuorum(authority.voters(), durableLsn);
        return next == null ? held : Math.min(held, heldByWriteQuorum(next, durableLsn));
    }

    private long heldByWriteQuorum(List<String> voters, ToLongFunction<String> durableLsn) {
        long held = heldBy(Quorums.write(voters.size(), authority.minReplicas()), voters, durableLsn);
        return nodesAreShared ? Math.min(held, heldOnEnoughNodes(voters, durableLsn)) : held;
    }

    /// Voters on one node would be lost together, so they count as one toward `minReplicas` (A10).
    private long heldOnEnoughNodes(List<String> voters, ToLongFunction<String> durableLsn) {
        ToLongFunction<String> ofVoter = replica -> voters.contains(replica) ? durableLsn.applyAsLong(replica) : -1;
        return highestOf(
                authority.minReplicas(),
                authority.nodes(),
                node -> authority
                        .membersOn(node)
                        .map(Authority.Member::replica)
                        .mapToLong(ofVoter)
                        .max()
                        .orElseThrow());
    }

    private long heldBy(int count, List<String> voters, ToLongFunction<String> durableLsn) {
        return Math.min(highestOf(count, voters, durableLsn), durableLsn.applyAsLong(primary));
    }

    /// The highest LSN that `count` of the holders have reached, or -1.
    private static long highestOf(int count, List<String> holders, ToLongFunction<String> reached) {
        long[] lsns = new long[holders.size()];
        Arrays.setAll(lsns, index -> reached.applyAsLong(holders.get(index)));
        Arrays.sort(lsns);
        return count > lsns.length ? -1 : lsns[lsns.length - count];
    }
}
