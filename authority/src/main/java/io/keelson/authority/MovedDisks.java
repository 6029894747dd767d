package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import java.util.List;
import java.util.Optional;

/// Lets a replica follow its disk to a node of another name, unless what lies there is an old copy (A10).
final class MovedDisks {
    private MovedDisks() {}

    static void follow(Pass pass) {
        Draft draft = pass.draft;
        draft.moved.removeIf(replica ->
                draft.member(replica).filter(member -> !pass.inSync(member)).isEmpty());
        for (Member member : List.copyOf(draft.members)) {
            List<String> nodes = nodesWithCurrentStray(pass, member);
            if (nodes.isEmpty()) {
                continue;
            }
            if (isInUse(pass, member)) {
                outdateCopies(pass, member, nodes);
            } else if (nodes.size() == 1
                    && agentsKnowMoves(pass)
                    && hasLeft(pass, member)
                    && isFreeFor(pass, member, nodes.getFirst())
                    && wouldStillServe(pass, member)) {
                move(pass, member, nodes.getFirst());
            }
        }
    }

    /// Whether a store that its node has lost may yet answer from another.
    static boolean isElsewhere(Pass pass, Member member) {
        return !nodesWithCurrentStray(pass, member).isEmpty();
    }

    /// The running nodes that have the member's store on its disk, with every promise that it is known to have made.
    private static List<String> nodesWithCurrentStray(Pass pass, Member member) {
        if (pass.draft.epoch == 0 || member.storeId() == null) {
            return List.of();
        }
        return pass.observation.nodeReports().testimonies().stream()
                .filter(said -> said.volumeId().equals(pass.observed.volumeId()) && said.authority() == null)
                .filter(said -> Optional.ofNullable(said.strays().get(member.replica()))
                        .filter(promised -> promised >= knownPromise(pass, member))
                        .isPresent())
                .map(HeldVolumeReport::node)
                .filter(node -> !node.equals(member.node()) && pass.alive(node))
                .filter(node -> pass.node(node)
                        .flatMap(facts -> facts.disk(member.disk()))
                        .isPresent())
                .sorted()
                .toList();
    }

    /// A store that is closed reports no promise, and is then taken to have promised the last epoch that was led.
    private static long knownPromise(Pass pass, Member member) {
        Authority observed = pass.observed;
        Authority.Primary primary = observed.primary();
        long reported = pass.report(member).map(ReplicaReport::promisedEpoch).orElse(0L);
        boolean neededToLead = observed.voters().equals(List.of(member.replica()))
                || (primary != null && primary.replica().equals(member.replica()));
        return reported == 0 || neededToLead ? Math.max(reported, RollCall.ledEpoch(observed)) : reported;
    }

    /// The data connections know better than the control plane.
    private static boolean isInUse(Pass pass, Member member) {
        return pass.primary()
                        .filter(primary -> !new Complaints(pass, primary).outOfReach())
                        .isPresent()
                && pass.peerState(member).orElse(PeerState.UNREACHABLE) != PeerState.UNREACHABLE;
    }

    /// An older agent could not read the authority, and lets a stray promise.
    private static boolean agentsKnowMoves(Pass pass) {
        return pass.nodes().stream()
                .filter(NodeFacts::alive)
                .allMatch(node -> node.authorityFormat() >= Authority.FORMAT_WITH_MOVES);
    }

    private static boolean hasLeft(Pass pass, Member member) {
        StoreState state = pass.storeState(member);
        boolean diskIsThere =
                pass.disk(member).filter(disk -> disk.capacityBytes() > 0).isPresent();
        return !pass.alive(member.node()) || state == StoreState.LOST || (state == StoreState.FAILED && !diskIsThere);
    }

    /// Each replica needs a node of its own. One whose store is lost there may have moved too.
    private static boolean isFreeFor(Pass pass, Member member, String node) {
        return pass.draft.members.stream()
                .filter(other -> other.node().equals(node))
                .allMatch(other -> pass.lost(other)
                        || member.replica().equals(other.replacement())
                        || other.replica().equals(member.replacement()));
    }

    /// A volume that serves is not sent into an election that could not end.
    private static boolean wouldStillServe(Pass pass, Member member) {
        return pass.primary()
                        .filter(primary -> !new Complaints(pass, primary).stalled())
                        .flatMap(_ -> pass.leadership())
                        .isEmpty()
                || canElect(pass, List.of(member));
    }

    private static boolean canElect(Pass pass, List<Member> without) {
        Draft draft = pass.draft;
        long answers = draft.votingMembers().stream()
                .filter(voter -> !without.contains(voter) && !draft.moved.contains(voter.replica()))
                .filter(voter -> pass.alive(voter.node()) && pass.inSync(voter))
                .count();
        return answers >= Quorums.fence(draft.voters.size());
    }

    /// The member goes on taking writes that the copies lack. Its next promise tells it from them for good.
    private static void outdateCopies(Pass pass, Member member, List<String> nodes) {
        Draft draft = pass.draft;
        if (!pass.alive(member.node()) || knownPromise(pass, member) < draft.epoch || !canElect(pass, List.of())) {
            return;
        }
        pass.attempt(draft.handovers, pass.settings.firstBackoff(), pass.settings.longestBackoff())
                .ifPresent(backoff -> {
                    draft.handovers = backoff;
                    Elections.begin(
                            pass,
                            Reason.NEW_EPOCH.because("the disk of " + Words.replica(member) + " has a copy on "
                                    + String.join(", ", nodes) + ", which must never take its place"));
                });
    }

    private static void move(Pass pass, Member member, String node) {
        if (!pass.draft.moved.contains(member.replica())) {
            pass.draft.moved.add(member.replica());
        }
        Relocation.move(pass, member, node);
    }
}
