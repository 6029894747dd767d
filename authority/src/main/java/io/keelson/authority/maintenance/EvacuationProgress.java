package io.keelson.authority.maintenance;

import io.keelson.authority.Authority;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.NodeOrders;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// How far a node's evacuation is, over all volumes, and whose turn it is. The planner makes each move.
///
/// @param remaining the replicas that have not been moved yet
/// @param moving the next value of [NodeOrders#moving]
public record EvacuationProgress(Phase phase, int remaining, List<String> moving, String message) {
    public static final int MOVES_AT_ONCE = 4;

    /// The reason of a replica's retirement once it has been moved.
    public static final String EVACUATED = "Evacuated";

    /// The same for a new replica whose move was called off. It never voted.
    public static final String UNDONE = "EvacuationUndone";

    public enum Phase {
        MOVING,
        BLOCKED,
        DONE
    }

    /// @param begun its new replica is recorded
    /// @param queued it would begin if it had a turn
    private record Move(String replica, boolean begun, boolean queued, Optional<String> obstacle) {}

    /// Absent if nothing is ordered, and no move of an earlier order is left.
    public static Optional<EvacuationProgress> of(String node, NodeOrders orders, List<VolumeSummary> volumes) {
        if (!orders.evacuatesAnything() && orders.moving().isEmpty()) {
            return Optional.empty();
        }
        List<Move> moves = volumes.stream()
                .flatMap(volume -> Stream.concat(unfinished(node, orders, volume), unfilled(orders, volume)))
                .sorted(Comparator.comparing(Move::replica))
                .toList();
        if (moves.isEmpty()) {
            return Optional.of(new EvacuationProgress(Phase.DONE, 0, List.of(), "All replicas have been moved."))
                    .filter(_ -> orders.evacuatesAnything());
        }
        List<String> moving = turns(orders, moves);
        boolean advancing = moves.stream()
                .filter(move -> move.obstacle().isEmpty())
                .anyMatch(move -> !move.queued() || moving.contains(move.replica()));
        String left = moves.size() + (moves.size() == 1 ? " replica is" : " replicas are") + " left to move.";
        Optional<String> obstacle =
                moves.stream().flatMap(move -> move.obstacle().stream()).findFirst();
        String message = obstacle.map(why -> left + " " + why).orElse(left);
        Phase phase = advancing ? Phase.MOVING : Phase.BLOCKED;
        return Optional.of(new EvacuationProgress(phase, moves.size(), moving, message));
    }

    /// A move keeps its turn to the end, but one that cannot begin makes way.
    private static List<String> turns(NodeOrders orders, List<Move> moves) {
        Stream<Move> kept = moves.stream()
                .filter(move -> orders.moving().contains(move.replica()))
                .filter(move -> move.begun() || move.obstacle().isEmpty());
        Stream<Move> next =
                moves.stream().filter(move -> move.queued() && move.obstacle().isEmpty());
        return Stream.concat(kept, next)
                .map(Move::replica)
                .distinct()
                .limit(MOVES_AT_ONCE)
                .sorted()
                .toList();
    }

    private static Stream<Move> unfinished(String node, NodeOrders orders, VolumeSummary volume) {
        return volume.membersOn(node)
                .filter(member -> orders.evacuates(member)
                        || (member.leaving() && orders.moving().contains(member.replica())))
                .map(member -> new Move(
                        member.replica(),
                        member.leaving(),
                        volume.refusal(member, Reason.EVACUATING).isPresent(),
                        outage(volume).or(() -> volume.refusal(member, Reason.EVACUATION_BLOCKED))));
    }

    /// A replica that is out of reach is retired at once, but its move ends only when the new one votes.
    private static Stream<Move> unfilled(NodeOrders orders, VolumeSummary volume) {
        Authority authority = volume.authority();
        return orders.moving().stream()
                .filter(replica -> authority.member(replica).isEmpty() && authority.awaitsSuccessor(replica))
                .map(replica -> new Move(replica, true, false, outage(volume)));
    }

    private static Optional<String> outage(VolumeSummary volume) {
        return volume.outage().map(why -> "The " + volume.describe() + " cannot serve. " + why);
    }
}
