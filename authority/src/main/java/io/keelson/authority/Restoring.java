package io.keelson.authority;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Lineage.Origin;
import io.keelson.authority.Lineage.Snapshot;
import io.keelson.authority.Lineage.State;
import io.keelson.authority.LineageRequest.Source;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.ReplicaReport.Leadership;
import java.util.List;
import java.util.Optional;

/// Leads a volume that has a source from its creation until it is filled.
final class Restoring {
    private Restoring() {}

    /// Why a new volume cannot be made from its source now.
    static Optional<Notice> problem(VolumeRequest request) {
        Source source = request.lineage().source();
        if (source == null) {
            return Optional.empty();
        }
        Authority holder = source.holder();
        String what = describe(source);
        if (holder == null || source.deleting()) {
            String state = source.deleting() ? " is being deleted" : " does not exist, or has no data yet";
            return Optional.of(Reason.SOURCE_MISSING.because("The source, " + what + "," + state
                    + ". Nothing is created without it. If the name is wrong, delete this volume and make it again."));
        }
        long sizeBytes = Specs.wanted(request).sizeBytes();
        if (!source.snapshot()) {
            return Snapshotting.obstacle(holder, true)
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
        return sizeBytes >= neededBytes
                ? Optional.empty()
                : Optional.of(Reason.SMALLER_THAN_SOURCE.because("The volume has " + Words.size(sizeBytes) + ", and "
                        + what + " has " + Words.size(neededBytes) + ". Raise spec.size to at least that."));
    }

    private static String describe(Source source) {
        return (source.snapshot() ? "snapshot " : "volume ") + source.name();
    }

    static String describe(Origin origin) {
        if (origin.fromImport()) {
            return "the imported image";
        }
        return origin.snapshotName() == null ? "volume " + origin.volumeName() : "snapshot " + origin.snapshotName();
    }

    /// The lineage of a new volume whose request has no [#problem].
    static Lineage first(VolumeRequest request) {
        Source source = request.lineage().source();
        if (source == null) {
            return request.lineage()
                    .transfers()
                    .origin()
                    .map(Lineage.NONE::withOrigin)
                    .orElse(Lineage.NONE);
        }
        Authority holder = requireNonNull(source.holder());
        String snapshot = source.snapshot() ? source.name() : null;
        return Lineage.NONE.withOrigin(
                new Origin(holder.volumeId(), holder.volumeName(), snapshot, 0, 0, null, List.of(), false));
    }

    /// Whether the volume has to wait with its first epoch.
    static boolean awaitsGrant(Draft draft) {
        return draft.lineage
                .filling()
                .filter(origin -> origin.snapshot() == 0 && !origin.fromImport())
                .isPresent();
    }

    /// Whether this replica, as the primary, would fill the volume from its own node.
    static boolean readsLocally(Draft draft, Member member) {
        return draft.lineage
                .filling()
                .filter(origin -> origin.nodes().contains(member.node()))
                .isPresent();
    }

    static void follow(Pass pass) {
        Draft draft = pass.draft;
        Origin origin = draft.lineage.filling().orElse(null);
        if (origin == null) {
            return;
        }
        SnapshotReport full = report(pass).filter(SnapshotReport::filled).orElse(null);
        if (full != null) {
            pass.filledAt = full.filledLsn() == 0 ? null : new Position(draft.epoch, full.filledLsn());
            move(draft, origin, origin.snapshot(), origin.sizeBytes(), Optional.empty());
            pass.events.add(Reason.RESTORED.because("The volume holds all of " + describe(origin) + "."));
            return;
        }
        if (origin.fromImport()) {
            pass.request.lineage().transfers().interruption().ifPresent(why -> pass.obstruct(ConditionType.READY, why));
            return;
        }
        Optional.ofNullable(pass.request.lineage().source())
                .map(Source::holder)
                .filter(holder -> holder.volumeId().equals(origin.volumeId()))
                .filter(holder -> canSupply(holder.lineage(), origin))
                .ifPresentOrElse(
                        holder -> track(pass, origin, holder),
                        () -> pass.obstruct(
                                ConditionType.READY,
                                Reason.SOURCE_MISSING.because("The source, " + describe(origin)
                                        + ", went before this volume was filled. Delete this volume.")));
    }

    private static boolean canSupply(Lineage holder, Origin origin) {
        if (origin.snapshot() > 0) {
            return holder.kept().stream().anyMatch(entry -> entry.number() == origin.snapshot());
        }
        String name = origin.snapshotName();
        return name == null || holder.named(name).isPresent();
    }

    private static void track(Pass pass, Origin origin, Authority holder) {
        Lineage lineage = holder.lineage();
        Optional<Snapshot> granted = lineage.grantTo(pass.observed.volumeId())
                .flatMap(grant -> lineage.numbered(grant.snapshot()))
                .filter(entry -> entry.state() == State.TAKEN);
        if (granted.isEmpty()) {
            if (origin.snapshotName() == null
                    && lineage.grantTo(pass.observed.volumeId()).isEmpty()) {
                Snapshotting.obstacle(holder, true).ifPresent(why -> pass.obstruct(ConditionType.READY, why));
            }
            return;
        }
        Snapshot snapshot = granted.get();
        // The source of a clone may have grown before its snapshot was taken.
        tooSmall(pass.draft.spec.sizeBytes(), snapshot.sizeBytes(), describe(origin))
                .ifPresentOrElse(
                        why -> pass.obstruct(ConditionType.READY, why),
                        () -> move(pass.draft, origin, snapshot.number(), snapshot.sizeBytes(), Optional.of(holder)));
    }

    /// @param holder absent once it is needed no more
    private static void move(Draft draft, Origin origin, long snapshot, long sizeBytes, Optional<Authority> holder) {
        draft.lineage = draft.lineage.withOrigin(new Origin(
                origin.volumeId(),
                origin.volumeName(),
                origin.snapshotName(),
                snapshot,
                sizeBytes,
                holder.map(Authority::primary).map(Primary::node).orElse(null),
                holder.stream()
                        .flatMap(source -> source.members().stream())
                        .map(Member::node)
                        .distinct()
                        .sorted()
                        .toList(),
                holder.isEmpty()));
    }

    /// What stands in the place of a volume's readiness while it is not filled.
    static Notice readiness(Pass pass, Notice otherwise) {
        Origin origin = pass.draft.lineage.filling().orElse(null);
        if (origin == null || otherwise.reason().warning()) {
            return otherwise;
        }
        String progress = "The volume is being filled from " + describe(origin) + ": "
                + report(pass).map(SnapshotReport::percentRestored).orElse(0) + "% done.";
        return pass.obstacle(ConditionType.READY)
                .or(() -> report(pass)
                        .map(SnapshotReport::standstill)
                        .map(cause -> Reason.RESTORE_STALLED.because(progress + " It stands still: " + cause
                                + ". It goes on by itself once that is put right.")))
                .orElseGet(() -> Reason.RESTORING.because(progress + " It is not served until it is full."));
    }

    /// Whether a log that ends here lacks a part of the source, though the volume counts as filled (S6).
    static boolean isHalfFilled(Pass pass, Position position) {
        return pass.filledAt != null && pass.draft.lineage.filling().isEmpty() && position.compareTo(pass.filledAt) < 0;
    }

    private static Optional<SnapshotReport> report(Pass pass) {
        return pass.leadership().map(Leadership::snapshots);
    }
}
