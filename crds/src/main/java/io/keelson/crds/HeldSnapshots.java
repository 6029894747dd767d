package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.keelson.authority.SnapshotReport;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A [SnapshotReport] as the API server keeps it.
public record HeldSnapshots(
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

    public HeldSnapshots {
        held = Lists.orEmpty(held);
    }

    static HeldSnapshots of(SnapshotReport report) {
        List<Held> held = report.snapshots().stream()
                .map(one -> new Held(one.number(), one.takenMillis(), one.sizeBytes(), one.exclusiveBytes()))
                .toList();
        return new HeldSnapshots(
                held,
                report.restoredBytes(),
                report.totalBytes(),
                report.filled(),
                report.filledLsn(),
                report.standstill());
    }

    SnapshotReport toReport() {
        List<SnapshotReport.Held> snapshots = held.stream()
                .map(one -> new SnapshotReport.Held(one.number, one.takenMillis, one.sizeBytes, one.exclusiveBytes))
                .toList();
        return new SnapshotReport(snapshots, restoredBytes, totalBytes, filled, filledLsn, standstill);
    }

    public record Held(
            @JsonPropertyDescription("Its number.") long number,

            @JsonPropertyDescription("When it was taken, in milliseconds since 1970.")
            long takenMillis,

            @JsonPropertyDescription("The volume's size at that time.")
            long sizeBytes,

            @JsonPropertyDescription("What dropping it would free on each replica.")
            long exclusiveBytes) {}
}
