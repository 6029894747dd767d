package io.keelson.authority;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import java.util.List;

/// A primary's request for a new voter set, valid only at the epoch and membership version it was made from.
public record Proposal(
        @JsonPropertyDescription("The epoch that it was made in.")
        long epoch,

        @JsonPropertyDescription("The membership version that it was made from.")
        long membershipVersion,

        @Required @JsonPropertyDescription("The proposed voters.")
        List<String> voters) {
    public Proposal {
        voters = List.copyOf(voters);
    }
}
