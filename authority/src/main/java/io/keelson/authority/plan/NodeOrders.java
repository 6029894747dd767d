package io.keelson.authority.plan;

import io.keelson.authority.Authority.Member;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// What people have asked of a node, or done to it.
///
/// @param disks by ID; a disk that is left out is open
/// @param moving the replicas whose turn it is to be evacuated. Only their moves begin, and only theirs are undone.
/// @param cordoned Kubernetes schedules no pod there, so it may be about to go away
/// @param deleted Kubernetes no longer has the node
/// @param taint the key of one that closes the node
public record NodeOrders(
        Use node,
        Map<String, Use> disks,
        List<String> moving,
        boolean cordoned,
        boolean deleted,
        Drain drain,
        @Nullable String taint) {
    public static final NodeOrders NONE = new NodeOrders(Use.OPEN, Map.of(), List.of(), false, false);

    /// Each is stricter than the one before.
    public enum Use {
        OPEN,
        CLOSED,
        EVACUATE
    }

    /// @param passed nothing holds the node any more, so it may go away at any moment
    /// @param comingBack a person has said that the node returns from a drain with its disks
    /// @param displaced the replicas that are evacuated so that the drain can end
    public record Drain(boolean begun, boolean passed, boolean comingBack, List<String> displaced) {
        public static final Drain NONE = new Drain(false, false, false, List.of());

        public boolean mayEndTheMachine() {
            return passed && !comingBack;
        }
    }

    /// For a node with no drain and no taint.
    public NodeOrders(Use node, Map<String, Use> disks, List<String> moving, boolean cordoned, boolean deleted) {
        this(node, disks, moving, cordoned, deleted, Drain.NONE, null);
    }

    public NodeOrders closedBy(String taintKey) {
        return new NodeOrders(node, disks, moving, cordoned, deleted, drain, taintKey);
    }

    public Use useOf(String disk) {
        return Collections.max(
                List.of(node, disks.getOrDefault(disk, Use.OPEN), taint == null ? Use.OPEN : Use.CLOSED));
    }

    public boolean evacuates(Member member) {
        return useOf(member.disk()) == Use.EVACUATE || displaces(member);
    }

    public boolean displaces(Member member) {
        return drain.displaced().contains(member.replica());
    }

    public boolean evacuatesAnything() {
        return node == Use.EVACUATE
                || disks.containsValue(Use.EVACUATE)
                || !drain.displaced().isEmpty();
    }
}
