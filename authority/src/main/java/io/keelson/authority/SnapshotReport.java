package io.keelson.authority;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// What a primary says of its volume's snapshots, and of the restore that fills it. All of it is committed.
/// `held` is in order of number. An agent of 0.2.0 leaves `filledLsn` at 0.
public record SnapshotReport(
        @JsonPropertyDescription("The committed snapshots.") List<Held> held,

        @JsonPropertyDescription("How far a restore has come.")
        long restoredBytes,

        @JsonPropertyDescription("How far it has to go in all.")
        long totalBytes,

        @JsonPropertyDescription("All of the volume's source is committed.")
        boolean filled,

        @JsonPropertyDescription(
                "The record up to which the log has all of it, until the Volume has noted that; else 0.")
        long filledLsn,

        @JsonPropertyDescription("Why the restore gets nowhere.") @Nullable
        String standstill) {
    public SnapshotReport {
        held = Lists.orEmpty(held);
    }

    public record Held(
            @JsonPropertyDescription("Its number.") long number,

            @JsonPropertyDescription("When it was taken, in milliseconds since 1970.")
            long takenMillis,

            @JsonPropertyDescription("The volume's size at that time.")
            long sizeBytes,

            @JsonPropertyDescription("What dropping it would free on each replica.")
            long exclusiveBytes) {}

    public int percentRestored() {
        return totalBytes == 0 ? 0 : (int) (100 * restoredBytes / totalBytes);
    }

    public Optional<Held> held(long number) {
        return held.stream().filter(one -> one.number() == number).findFirst();
    }
}
