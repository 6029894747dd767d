package io.keelson.engine.replication;

import io.keelson.authority.Lineage;
import io.keelson.authority.SnapshotReport;
import io.keelson.engine.block.Change;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.extent.Snapshots;
import io.keelson.engine.wire.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Carries out, for a primary, what the authority's [Lineage] orders, and reports what of it is committed.
///
/// It decides from the store's applied state, so it works in rounds: append, wait until that is applied, look again.
/// The first round waits for the epoch-start record, and so for whatever earlier primaries appended.
final class SnapshotKeeper {
    private static final Duration MEASURE_DELAY = Duration.ofSeconds(10);
    private static final int MAX_ZEROED_BLOCKS = 1 << 30;
    private static final long NOTHING_AWAITED = Long.MAX_VALUE;

    private final Primary primary;
    private final String replica;
    private final Store store;
    private final Runnable onChange;
    private final Alarm measureAlarm;
    private @Nullable List<SnapshotReport.Held> held;
    private @Nullable Restore restore;
    private @Nullable Intake intake;
    private long awaitedLsn;

    /// Whether the volume has ever had a snapshot or an origin. Any other pays nothing for this class.
    private boolean active;

    private boolean inRound = true;
    private boolean stopped;

    SnapshotKeeper(Primary primary, String replica, long epochStartLsn, Runnable onChange) {
        this.primary = primary;
        this.replica = replica;
        this.store = primary.store;
        this.onChange = onChange;
        this.awaitedLsn = epochStartLsn;
        this.measureAlarm = new Alarm(primary.services.loop(), () -> whenApplied(store.committedLsn(), this::measure));
    }

    /// Absent until the first round has ended.
    @Nullable
    SnapshotReport report() {
        if (held == null) {
            return null;
        }
        if (intake != null) {
            return intake.report(held);
        }
        Lineage.Origin origin = primary.authority().lineage().origin();
        return restore == null
                ? new SnapshotReport(held, 0, 0, origin != null && origin.filled(), 0, null)
                : restore.report(held);
    }

    /// Present while an import may write.
    Optional<Intake> intake() {
        return Optional.ofNullable(intake);
    }

    void authorityChanged() {
        active = !primary.authority().lineage().equals(Lineage.NONE);
        if (active && !inRound) {
            obey();
        }
        committed();
    }

    void committed() {
        if (!active) {
            return;
        }
        if (store.committedLsn() >= awaitedLsn) {
            long lsn = awaitedLsn;
            awaitedLsn = NOTHING_AWAITED;
            whenApplied(lsn, this::endRound);
        }
        if (restore != null) {
            restore.committed();
        } else if (intake != null) {
            intake.committed();
        } else if (held != null && store.snapshots().newestNumber() > 0) {
            // Before the first round has ended, the store may lack what an earlier primary committed.
            measureAlarm.set(MEASURE_DELAY);
        }
    }

    void receive(String node, Message.FromSource message) {
        if (restore != null) {
            restore.receive(node, message);
        }
    }

    void linkChanged(String node) {
        if (restore != null) {
            restore.linkChanged(node);
        }
    }

    void stop() {
        stopped = true;
        measureAlarm.cancel();
        endRestore();
    }

    private void endRound() {
        inRound = false;
        obey();
        measure();
    }

    private void obey() {
        Lineage lineage = primary.authority().lineage();
        if (lineage.filling().isPresent()) {
            if (lineage.filling().get().fromImport()) {
                intake = intake != null ? intake : new Intake(primary, onChange);
            } else if (restore == null) {
                restore = new Restore(primary, replica, onChange);
            }
            return;
        }
        endRestore();
        orders(lineage).forEach(change -> {
            inRound = true;
            awaitedLsn = primary.append(change);
        });
    }

    /// A number is taken once, and only an entry that says so drops it. So an old authority can do neither again.
    private List<Change> orders(Lineage lineage) {
        var changes = new ArrayList<Change>();
        Snapshots snapshots = store.snapshots();
        for (Lineage.Snapshot entry : lineage.snapshots()) {
            if (entry.state() == Lineage.State.WANTED && entry.number() > snapshots.lastNumber()) {
                long sizeBytes = primary.authority().spec().sizeBytes();
                changes.add(
                        new Change.Take(entry.number(), primary.services.loop().nowMillis(), sizeBytes));
            } else if (entry.state() == Lineage.State.DROPPING
                    && snapshots.numbered(entry.number()).isPresent()) {
                changes.add(new Change.Drop(entry.number()));
            }
        }
        long end = lineage.discarded() && primary.authority().attachment() == null ? store.dataEndBlock() : 0;
        for (long block = 0; block < end; block += MAX_ZEROED_BLOCKS) {
            changes.add(new Change.Zero(block, (int) Math.min(MAX_ZEROED_BLOCKS, end - block)));
        }
        return changes;
    }

    private void measure() {
        Snapshots snapshots = store.snapshots();
        held = snapshots.list().stream()
                .map(snapshot -> new SnapshotReport.Held(
                        snapshot.number(),
                        snapshot.takenMillis(),
                        snapshot.sizeBytes(),
                        snapshots.exclusiveBytes(snapshot.number())))
                .toList();
        onChange.run();
    }

    private void endRestore() {
        if (restore != null) {
            restore.stop();
            restore = null;
        }
        if (intake != null) {
            intake.stop();
            intake = null;
        }
    }

    private void whenApplied(long lsn, Runnable task) {
        store.whenApplied(lsn, () -> {
            if (!stopped) {
                task.run();
            }
        });
    }
}
