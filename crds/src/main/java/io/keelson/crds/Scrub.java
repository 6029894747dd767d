package io.keelson.crds;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Lists;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The scrubs of a volume. Its primary's agent writes this to its own Replica, and the operator copies the latest to
/// the Volume.
public record Scrub(
        @JsonPropertyDescription("The epoch of the primary that wrote this.")
        long epoch,

        @JsonPropertyDescription("Rises with each change.") long sequence,

        @JsonPropertyDescription("The last scrub that finished.") @Nullable
        Finished last,

        @JsonPropertyDescription("The scrub that is under way. Any primary goes on from here.") @Nullable
        Running running) {
    /// A new value of this annotation of a Volume asks for a scrub now.
    public static final String REQUEST_ANNOTATION = Names.GROUP + "/verify";

    public static final Scrub NONE = new Scrub(0, 0, null, null);
    private static final Comparator<Scrub> BY_AGE =
            Comparator.comparingLong(Scrub::epoch).thenComparingLong(Scrub::sequence);

    public static Optional<Scrub> latest(Stream<@Nullable Scrub> candidates) {
        return candidates.filter(Objects::nonNull).max(BY_AGE);
    }

    public enum Result {
        Clean,
        Repaired,
        Incomplete,
        Differed,
        Damaged;

        /// Every replica now holds the same, undamaged data.
        public boolean whole() {
            return this == Clean || this == Repaired;
        }
    }

    public record Finished(
            @JsonPropertyDescription("The value that the annotation keelson.io/verify had when the scrub began.")
            String request,

            @Required
            @JsonPropertyDescription(
                    "Clean, Repaired: every replica now holds the same, undamaged data. Incomplete: a replica could not be checked or repaired. Differed: the replicas were not the same. Damaged: some blocks have no good copy.")
            Result result,

            @JsonPropertyDescription("The result in words.") String message,

            @Required @JsonPropertyDescription("When it began.")
            String startedAt,

            @Required @JsonPropertyDescription("When it finished.")
            String finishedAt,

            @JsonPropertyDescription("The data that was compared, in the volume and its snapshots.")
            long checkedBytes,

            @JsonPropertyDescription("The blocks and files that were repaired, on all replicas together.")
            long repaired,

            @JsonPropertyDescription("The blocks that have no good copy.")
            long lostBlocks) {
        public Finished {
            request = requireNonNullElse(request, "");
        }
    }

    public record Running(
            @JsonPropertyDescription("The value that the annotation keelson.io/verify had when the scrub began.")
            String request,

            @Required @JsonPropertyDescription("When it began.")
            String startedAt,

            @JsonPropertyDescription("The number of the snapshot that it has come to, or 0 for the volume itself.")
            long view,

            @JsonPropertyDescription("The block that it has come to.")
            long nextBlock,

            @JsonPropertyDescription("The replicas that it has read all the way.")
            List<String> replicas,

            @JsonPropertyDescription("The data compared so far.")
            long checkedBytes,

            @JsonPropertyDescription("The blocks and files repaired so far.")
            long repaired,

            @JsonPropertyDescription("The blocks found so far that have no good copy.")
            long lostBlocks,

            @JsonPropertyDescription("How the replicas differ, if they do.")
            String difference,

            @JsonPropertyDescription("What could not be repaired, if anything.")
            String gap) {
        public Running {
            request = requireNonNullElse(request, "");
            replicas = Lists.orEmpty(replicas);
            difference = requireNonNullElse(difference, "");
            gap = requireNonNullElse(gap, "");
        }
    }
}
