package io.keelson.authority;

import java.util.List;

/// A primary's request for a new voter set, valid only at the epoch and membership version it was made from.
public record Proposal(long epoch, long membershipVersion, List<String> voters) {
    public Proposal {
        voters = List.copyOf(voters);
    }
}
