package io.keelson.engine.replica;

import io.keelson.authority.Lineage;
import io.keelson.authority.SnapshotReport;
import io.keelson.engine.block.Change;
import io.keelson.engine.fill.Fill;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Loop;
import io.keelson.engine.log.ReplicatedLog;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.StoreViews;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Carries out, for a primary, what the authority's [Lineage] orders, and reports what of it is committed.
///
/// It decides from the store's applied state, so it works in rounds: append, wait until that is applied, look again.
/// The first round waits for the epoch-start record, and so for whatever earlier primaries appended.
final class SnapshotKeeper implements ReplicatedLog.Listener {
    private static final Duration MEASURE_DELAY = Duration.ofSeconds(10);
    private static final int MAX_ZEROED_BLOCKS = 1 << 30;
    private static final long NOTHING_AWAITED = Long.MAX_VALUE;

    private final ReplicatedLog log;
    private final Loop loop;
    private final Function<Lineage.Origin, Fill> fills;
    private final Store store;
    private final Runnable onChange;
    private final Alarm measureAlarm;
    private @Nullable List<SnapshotReport.Held> held;
    private @Nullable Fill fill;
    private long awaitedLsn;
    /// Whether the volume has ever had a snapshot or an origin. Any other pays nothing for this class.
    private boolean active;
    private boolean inRound = true;
    private boolean stopped;

    /// Made before the epoch-start record is appended.
    SnapshotKeeper(ReplicatedLog log, Store store, Loop loop, Function<Lineage.Origin, Fill> fills, Runnable onChange) {
        this.log = log;
        this.store = store;
        this.loop = loop;
        this.fills = fills;
        this.onChange = onChange;
        this.awaitedLsn = store.log().head().lsn() + 1;
        this.measureAlarm = new Alarm(loop, () -> whenApplied(store.log().committedLsn(), this::measure));
    }

    /// Absent until the first round has ended.
    @Nullable
    SnapshotReport report() {
        if (held == null) {
            return null;
        }
        Lineage.Origin origin = log.authority().lineage().origin();
        return fill == null
                ? new SnapshotReport(held, 0, 0, origin != null && origin.filled(), 0, null)
                : fill.report(held);
    }

    /// Present while the volume is being filled.
    Optional<Fill> fill() {
        return Optional.ofNullable(fill);
    }

    @Override
    public void authorityChanged() {
        active = !log.authority().lineage().equals(Lineage.NONE);
        if (active && !inRound) {
            reconcile();
        }
        committed();
    }

    @Override
    public void committed() {
        if (!active) {
            return;
        }
        if (store.log().committedLsn() >= awaitedLsn) {
            long lsn = awaitedLsn;
            awaitedLsn = NOTHING_AWAITED;
            whenApplied(lsn, this::endRound);
        }
        if (fill != null) {
            fill.committed();
        } else if (held != null && store.views().newestNumber() > 0) {
            // Before the first round has ended, the store may lack what an earlier primary committed.
            measureAlarm.set(MEASURE_DELAY);
        }
    }

    @Override
    public void ended() {
        stopped = true;
        measureAlarm.cancel();
        endFill();
    }

    private void endRound() {
        inRound = false;
        reconcile();
        measure();
    }

    private void reconcile() {
        Lineage lineage = log.authority().lineage();
        if (lineage.filling().isPresent()) {
            fill = fill != null ? fill : fills.apply(lineage.filling().get());
            return;
        }
        endFill();
        orders(lineage).forEach(change -> {
            inRound = true;
            awaitedLsn = log.append(change);
        });
    }

    /// A number is taken once, and only an entry that says so drops it. So an old authority can do neither again.
    private List<Change> orders(Lineage lineage) {
        var changes = new ArrayList<Change>();
        StoreViews views = store.views();
        for (Lineage.Snapshot entry : lineage.snapshots()) {
            if (entry.state() == Lineage.State.WANTED && entry.number() > views.lastNumber()) {
                long sizeBytes = log.authority().spec().sizeBytes();
                changes.add(new Change.Take(entry.number(), loop.nowMillis(), sizeBytes));
            } else if (entry.state() == Lineage.State.DROPPING
                    && views.snapshot(entry.number()).isPresent()) {
                changes.add(new Change.Drop(entry.number()));
            }
        }
        long end = lineage.discarded() && log.authority().attachment() == null ? views.dataEndBlock() : 0;
        for (long block = 0; block < end; block += MAX_ZEROED_BLOCKS) {
            changes.add(new Change.Zero(block, (int) Math.min(MAX_ZEROED_BLOCKS, end - block)));
        }
        return changes;
    }

    private void measure() {
        StoreViews views = store.views();
        held = views.snapshots().stream()
                .map(snapshot -> new SnapshotReport.Held(
                        snapshot.number(),
                        snapshot.takenMillis(),
                        snapshot.sizeBytes(),
                        views.exclusiveBytes(snapshot.number())))
                .toList();
        onChange.run();
    }

    private void endFill() {
        if (fill != null) {
            fill.stop();
            fill = null;
        }
    }

    private void whenApplied(long lsn, Runnable task) {
        store.log().whenApplied(lsn, () -> {
            if (!stopped) {
                task.run();
            }
        });
    }
}
