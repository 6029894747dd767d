package io.keelson.authority;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/// Which voter set a primary should work towards (A4, A5).
public final class VoterChange {
    private VoterChange() {}

    /// Returns the next set, or nothing if the present one is right.
    ///
    /// @param peers how the primary sees every member, itself included
    /// @param absent the members that have been unreachable for long enough to act on
    public static Optional<List<String>> next(
            Authority authority, String primary, Map<String, PeerState> peers, Set<String> absent) {
        return Optional.empty();
    }
}
