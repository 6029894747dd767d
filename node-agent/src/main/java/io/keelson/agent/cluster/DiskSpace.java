package io.keelson.agent.cluster;

import static io.keelson.crds.StorageNode.DISKS_HAVE_ROOM;
import static io.keelson.crds.StorageNode.DISKS_USABLE;

import io.keelson.agent.disks.DiskReport;
import io.keelson.agent.disks.HostFilesystem;
import io.keelson.agent.disks.KnownDisk;
import io.keelson.crds.Condition;
import io.keelson.crds.StorageNode;
import io.keelson.crds.StorageNode.DiskState;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// This node's disks, as far as they are worth publishing: every agent watches every StorageNode.
final class DiskSpace {
    private static final long MAX_DRIFT_BYTES = 1L << 30;
    private static final long USUAL_WARNING_BYTES = 10L << 30;
    private static final String MAKE_ROOM =
            " Trim or delete volumes, snapshots or retired Replicas, free other space there, or add a disk.";

    private final Map<String, DiskReport> published = new HashMap<>();
    private final Map<String, DiskReport> previous = new HashMap<>();
    private volatile List<DiskReport> latest = List.of();

    /// Takes a new measurement.
    synchronized void update(List<DiskReport> reports) {
        latest = reports.stream().map(this::toPublish).toList();
    }

    private DiskReport toPublish(DiskReport now) {
        DiskReport last = previous.put(now.directory(), now);
        boolean resting = last != null && figures(last).equals(figures(now));
        return published.merge(
                now.directory(), now, (before, _) -> worthPublishing(before, now, resting) ? now : before);
    }

    List<StorageNode.Disk> disks() {
        return latest.stream()
                .flatMap(report -> Stream.ofNullable(report.disk()).map(known -> describe(report, known)))
                .toList();
    }

    List<Condition> conditions(Instant now) {
        List<DiskReport> reports = latest;
        Condition usable = worst(reports, DiskState.Failed, DiskState.Hung, DiskState.Missing, DiskState.Starting)
                .map(state -> Condition.of(DISKS_USABLE, false, "Disk" + state, causes(reports), now))
                .orElse(Condition.of(DISKS_USABLE, true, "Usable", "Every disk is in use.", now));
        Condition roomy = worst(reports, DiskState.Full, DiskState.Low)
                .map(state -> Condition.of(DISKS_HAVE_ROOM, false, "Disk" + state, shortage(reports, state), now))
                .orElse(Condition.of(DISKS_HAVE_ROOM, true, "Room", "No disk is near its reserve.", now));
        return List.of(usable, roomy);
    }

    /// Other programs move the free space all the time, so that is published in steps. Keelson's own figures are too
    /// while they move, and exactly once they rest.
    private static boolean worthPublishing(DiskReport before, DiskReport now, boolean resting) {
        long step = Math.min(MAX_DRIFT_BYTES, now.space().capacityBytes() / 100);
        return Math.abs(now.space().freeBytes() - before.space().freeBytes()) > step
                || Math.abs(now.space().usedBytes() - before.space().usedBytes()) > step
                || (resting && !figures(before).equals(figures(now)))
                || !Objects.equals(before.space().filesystem(), now.space().filesystem())
                || before.state() != now.state()
                || !before.cause().equals(now.cause())
                || !Objects.equals(before.disk(), now.disk());
    }

    private static List<?> figures(DiskReport report) {
        DiskReport.Space space = report.space();
        return List.of(space.capacityBytes(), space.reserveBytes(), space.usedBytes(), space.usage());
    }

    private static StorageNode.Disk describe(DiskReport report, KnownDisk known) {
        DiskReport.Space space = report.space();
        HostFilesystem filesystem = space.filesystem();
        return new StorageNode.Disk(
                known.id(),
                report.directory(),
                known.location(),
                filesystem == null ? null : new StorageNode.Filesystem(filesystem.type(), filesystem.id()),
                report.tags(),
                state(report),
                space.capacityBytes(),
                space.freeBytes(),
                space.reserveBytes(),
                space.usage().provisionedBytes(),
                space.usedBytes(),
                space.usage().snapshotBytes(),
                space.usage().retiredBytes());
    }

    private static DiskState state(DiskReport report) {
        return switch (report.state()) {
            case READY -> isLow(report.space()) ? DiskState.Low : DiskState.Ready;
            case FULL -> DiskState.Full;
            case STARTING -> DiskState.Starting;
            case MISSING -> DiskState.Missing;
            case FAILED -> DiskState.Failed;
            case HUNG -> DiskState.Hung;
        };
    }

    private static boolean isLow(DiskReport.Space space) {
        long capacity = space.capacityBytes();
        return space.freeBytes() - space.reserveBytes() < Math.clamp(USUAL_WARNING_BYTES, capacity / 20, capacity / 5);
    }

    private static Optional<DiskState> worst(List<DiskReport> reports, DiskState... worstFirst) {
        Set<DiskState> present = reports.stream().map(DiskSpace::state).collect(Collectors.toSet());
        return Stream.of(worstFirst).filter(present::contains).findFirst();
    }

    private static String causes(List<DiskReport> reports) {
        return reports.stream()
                .filter(report -> !report.cause().isEmpty())
                .map(report -> "The data directory " + report.directory() + " is out of use: " + report.cause() + ".")
                .collect(Collectors.joining(" "));
    }

    /// It holds no figure, so that it changes only when the state does.
    private static String shortage(List<DiskReport> reports, DiskState state) {
        String directories = reports.stream()
                .filter(report -> state(report) == state)
                .map(DiskReport::directory)
                .collect(Collectors.joining(", "));
        String problem = state == DiskState.Full
                ? "The filesystem of %s is down to its reserve, so the replicas there take no more data."
                : "The filesystem of %s is nearing its reserve, where the replicas there take no more data.";
        return problem.formatted(directories) + MAKE_ROOM;
    }
}
