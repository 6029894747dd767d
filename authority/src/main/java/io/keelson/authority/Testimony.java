package io.keelson.authority;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/// What one node holds of a volume. A node says so only when it cannot take the API server's authority, when the
/// API server has none, or when the operator calls the roll (A9).
///
/// @param givenRevision that of the API server's authority which this answers; 0 if it has none, or [#INCOMPLETE]
/// @param authority the node's own, if the API server's does not follow from it
/// @param replicas those that the node has, retired ones too
public record Testimony(
        String node,
        String volumeId,
        long givenRevision,
        @Nullable Authority authority,
        List<String> replicas) {
    /// The node cannot read one of its disks, which may hold more. What it says is evidence, and no answer.
    public static final long INCOMPLETE = -1;

    public Testimony {
        replicas = List.copyOf(replicas);
    }

    Testimony restating(UnaryOperator<Authority> change) {
        return authority == null
                ? this
                : new Testimony(node, volumeId, givenRevision, change.apply(authority), replicas);
    }
}
