package io.keelson.authority.snapshot;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.ByteSize;
import io.keelson.authority.Lineage;
import io.keelson.authority.Lineage.Origin;
import io.keelson.authority.Lineage.Snapshot;
import io.keelson.authority.Lineage.State;
import io.keelson.authority.Notice;
import io.keelson.authority.Position;
import io.keelson.authority.Reason;
import io.keelson.authority.ReplicaReport.Leadership;
import io.keelson.authority.SnapshotReport;
import io.keelson.authority.Transfers;
import io.keelson.authority.membership.Specs;
import io.keelson.authority.plan.LineageRequest.Source;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Optional;

/// Leads a volume that has a source from its creation until it is filled.
public final class SourceFill {
    private static final Notice INTERRUPTED = Reason.IMPORT_INTERRUPTED.because("The import ended before the volume"
            + " was whole, so it is never served. Run kubectl keelson import again, or delete the volume.");

    private SourceFill() {}

    /// Why a new volume cannot be made from its source now.
    public static Optional<Notice> problem(VolumeRequest request) {
        Source source = request.lineage().source();
        if (source == null) {
            return Optional.empty();
        }
        Authority holder = source.holder();
        String what = (source.snapshot() ? "snapshot " : "volume ") + source.name();
        if (holder == null || source.deleting()) {
            String state = source.deleting() ? " is being deleted" : " does not exist, or has no data yet";
            return Optional.of(Reason.SOURCE_MISSING.because("The source, " + what + "," + state
                    + ". Nothing is created without it. If the name is wrong, delete this volume and make it again."));
        }
        long sizeBytes = Specs.wanted(request).sizeBytes();
        if (!source.snapshot()) {
            return holder.snapshotObstacle(true)
                    .or(() -> tooSmall(sizeBytes, holder.spec().sizeBytes(), what));
        }
        return holder.lineage()
                .named(source.name())
                .filter(entry -> entry.state() == State.TAKEN)
                .map(entry -> tooSmall(sizeBytes, entry.sizeBytes(), what))
                .orElseGet(() -> Optional.of(Reason.SOURCE_NOT_READY.because("The source, " + what
                        + ", is not ready. Nothing is created until it is. Describe it to see why.")));
    }

    private static Optional<Notice> tooSmall(long sizeBytes, long neededBytes, String what) {
        String why = "The volume has " + ByteSize.describe(sizeBytes) + ", and " + what + " has "
                + ByteSize.describe(neededBytes) + ". Raise spec.size to at least that.";
        return sizeBytes >= neededBytes ? Optional.empty() : Optional.of(Reason.SMALLER_THAN_SOURCE.because(why));
    }

    /// The lineage of a new volume whose request has no [#problem].
    public static Lineage first(VolumeRequest request) {
        Source source = request.lineage().source();
        if (source == null) {
            return Optional.ofNullable(request.lineage().transfers().source())
                    .map(name -> new Origin(Transfers.idOf(name), name, null, 0, 0, null, List.of(), false))
                    .map(Lineage.NONE::withOrigin)
                    .orElse(Lineage.NONE);
        }
        Authority holder = requireNonNull(source.holder());
        String snapshot = source.snapshot() ? source.name() : null;
        return Lineage.NONE.withOrigin(
                new Origin(holder.volumeId(), holder.volumeName(), snapshot, 0, 0, null, List.of(), false));
    }

    public static Decision follow(VolumeState volume) {
        Origin origin = volume.lineage().filling().orElse(null);
        if (origin == null) {
            return Decision.none();
        }
        SnapshotReport full = volume.leadership()
                .map(Leadership::snapshots)
                .filter(SnapshotReport::filled)
                .orElse(null);
        if (full != null) {
            Position filledAt = full.filledLsn() == 0 ? null : new Position(volume.epoch(), full.filledLsn());
            return new Decision.MarkFilled(filledAt)
                    .and(update(volume, origin, origin.snapshot(), origin.sizeBytes(), Optional.empty()))
                    .and(Decision.event(Reason.RESTORED, "The volume holds all of " + origin.describe() + "."));
        }
        if (origin.fromImport()) {
            return volume.request().lineage().transfers().sourceExists() ? Decision.none() : unready(INTERRUPTED);
        }
        return Optional.ofNullable(volume.request().lineage().source())
                .map(Source::holder)
                .filter(holder -> holder.volumeId().equals(origin.volumeId()) && canSupply(holder.lineage(), origin))
                .map(holder -> track(volume, origin, holder))
                .orElseGet(() -> unready(Reason.SOURCE_MISSING.because("The source, " + origin.describe()
                        + ", went before this volume was filled. Delete this volume.")));
    }

    private static Decision unready(Notice why) {
        return new Decision.Obstacle(ConditionType.READY, why);
    }

    private static boolean canSupply(Lineage holder, Origin origin) {
        if (origin.snapshot() > 0) {
            return holder.kept().stream().anyMatch(entry -> entry.number() == origin.snapshot());
        }
        String name = origin.snapshotName();
        return name == null || holder.named(name).isPresent();
    }

    private static Decision track(VolumeState volume, Origin origin, Authority holder) {
        Lineage lineage = holder.lineage();
        Snapshot snapshot = lineage.readBy(volume.volumeId()).orElse(null);
        if (snapshot == null) {
            boolean awaitsClone = origin.snapshotName() == null
                    && lineage.grantTo(volume.volumeId()).isEmpty();
            return holder.snapshotObstacle(true)
                    .filter(_ -> awaitsClone)
                    .map(SourceFill::unready)
                    .orElseGet(Decision::none);
        }
        // The source of a clone may have grown before its snapshot was taken.
        return tooSmall(volume.spec().sizeBytes(), snapshot.sizeBytes(), origin.describe())
                .map(SourceFill::unready)
                .orElseGet(() -> update(volume, origin, snapshot.number(), snapshot.sizeBytes(), Optional.of(holder)));
    }

    /// @param holder absent once it is needed no more
    private static Decision update(
            VolumeState volume, Origin origin, long snapshot, long sizeBytes, Optional<Authority> holder) {
        var next = new Origin(
                origin.volumeId(),
                origin.volumeName(),
                origin.snapshotName(),
                snapshot,
                sizeBytes,
                holder.map(Authority::primary).map(Primary::node).orElse(null),
                holder.map(Authority::nodes).orElse(List.of()),
                holder.isEmpty());
        return new Decision.SetLineage(volume.lineage().withOrigin(next));
    }
}
