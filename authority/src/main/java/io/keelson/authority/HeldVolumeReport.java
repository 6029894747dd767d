package io.keelson.authority;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/// What one node holds of a volume. A node says so only when it cannot take the API server's authority, when the
/// API server has none, when the operator asks every node (A9), or when it has a stray (A10).
///
/// @param givenRevision that of the API server's authority which this answers; 0 if it has none, or [#INCOMPLETE]
/// @param authority the node's own, if the API server's does not follow from it
/// @param replicas those that the node has, retired ones too
/// @param strays the epoch that each open store has promised, of those that the authority places on another node
public record HeldVolumeReport(
        String node,
        String volumeId,
        long givenRevision,
        @Nullable Authority authority,
        List<String> replicas,
        Map<String, Long> strays) {
    /// The node cannot read one of its disks, which may hold more. What it says is evidence, and no answer.
    public static final long INCOMPLETE = -1;

    public HeldVolumeReport {
        replicas = List.copyOf(replicas);
        strays = Collections.unmodifiableMap(new TreeMap<>(strays));
    }

    public HeldVolumeReport(
            String node, String volumeId, long givenRevision, @Nullable Authority authority, List<String> replicas) {
        this(node, volumeId, givenRevision, authority, replicas, Map.of());
    }

    public HeldVolumeReport restating(UnaryOperator<Authority> change) {
        return authority == null
                ? this
                : new HeldVolumeReport(node, volumeId, givenRevision, change.apply(authority), replicas, strays);
    }
}
