package io.keelson.engine.store.extent;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Change;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.block.SnapshotPlan;
import io.keelson.engine.block.WalRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/// A store's snapshots as of the last applied record, oldest first: frozen copies of the map, which share its pages
/// and slots.
///
/// A chunk never returns to a slot that it has left, so the views that share a slot are neighbours. What a snapshot
/// alone holds therefore follows from the views on either side of it.
public final class Snapshots {
    private final ExtentFiles files;
    private final ChunkMap live;
    private final List<View> views = new ArrayList<>();
    private long lastNumber;

    public static final class View {
        public final Snapshot snapshot;
        public final ChunkMap map;
        public final MapView blocks;
        /// In the slots that no later view has, and in those of them that no earlier one has either.
        private long outlivedBytes;

        private long exclusiveBytes;

        private View(Snapshot snapshot, ExtentFiles files, ChunkMap map) {
            this.blocks = new MapView(files, map);
            this.snapshot = snapshot;
            this.map = map;
        }
    }

    Snapshots(ExtentFiles files, ChunkMap live) {
        this.files = files;
        this.live = live;
        live.onLeavingSlot(this::slotLeft);
    }

    public List<Snapshot> list() {
        return views.stream().map(view -> view.snapshot).toList();
    }

    /// The highest number ever taken, whether or not that snapshot is left.
    public long lastNumber() {
        return lastNumber;
    }

    /// The number of the newest that is left, or 0.
    public long newestNumber() {
        return views.isEmpty() ? 0 : views.getLast().snapshot.number();
    }

    /// What dropping a snapshot would free.
    public long exclusiveBytes(long number) {
        return view(number).orElseThrow().exclusiveBytes;
    }

    /// What dropping all of them would free.
    public long totalBytes() {
        return views.stream().mapToLong(view -> view.outlivedBytes).sum();
    }

    boolean sharesWithNewest(long chunk) {
        return !views.isEmpty() && views.getLast().map.slot(chunk) == live.slot(chunk);
    }

    public List<View> views() {
        return List.copyOf(views);
    }

    public List<ChunkMap> maps() {
        return views.stream().map(view -> view.map).toList();
    }

    public Optional<View> view(long number) {
        return views.stream().filter(view -> view.snapshot.number() == number).findFirst();
    }

    /// Carries out a record, once the map and the data file hold all that came before it and nothing else.
    public void apply(WalRecord record) {
        if (record.change() instanceof Change.Take(var number, var takenMillis, var sizeBytes)) {
            take(new Snapshot(number, record.position(), takenMillis, sizeBytes));
        } else if (record.change() instanceof Change.Drop(var number)) {
            view(number).ifPresent(this::drop);
        }
    }

    public void take(Snapshot snapshot) {
        views.add(new View(snapshot, files, live.freeze()));
        lastNumber = Math.max(lastNumber, snapshot.number());
    }

    /// Takes over what a checkpoint holds, oldest first.
    public void load(long loadedLastNumber, Map<Snapshot, ChunkMap> loaded) {
        lastNumber = loadedLastNumber;
        loaded.forEach((snapshot, map) -> views.add(new View(snapshot, files, map)));
        IntStream.range(0, views.size()).forEach(this::measure);
    }

    /// Whether a rebuild was planned for the snapshots that are here now, and not for earlier facts.
    public boolean fit(SnapshotPlan plan, boolean trusted) {
        return plan.kept().stream().allMatch(number -> view(number).isPresent())
                && (!trusted || plan.sent().stream().allMatch(snapshot -> snapshot.number() > newestNumber()));
    }

    /// Drops the snapshots that a rebuild does not keep.
    public void beginRebuild(SnapshotPlan plan) {
        views().stream()
                .filter(view -> !plan.kept().contains(view.snapshot.number()))
                .forEach(this::drop);
        lastNumber = plan.lastNumber();
    }

    private void drop(View view) {
        int index = views.indexOf(view);
        views.remove(index).map.release();
        IntStream.range(Math.max(0, index - 1), Math.min(views.size(), index + 1))
                .forEach(this::measure);
    }

    private void measure(int index) {
        View view = views.get(index);
        ChunkMap next = index + 1 < views.size() ? views.get(index + 1).map : live;
        view.outlivedBytes = 0;
        view.exclusiveBytes = 0;
        view.map.forEachDifference(next, chunk -> {
            if (view.map.slot(chunk) != next.slot(chunk)) {
                countOutlived(index, chunk);
            }
        });
    }

    private void slotLeft(long chunk) {
        if (sharesWithNewest(chunk)) {
            countOutlived(views.size() - 1, chunk);
        }
    }

    private void countOutlived(int index, long chunk) {
        View view = views.get(index);
        long bytes = (long) Long.bitCount(view.map.present(chunk)) * BLOCK_BYTES;
        view.outlivedBytes += bytes;
        if (index == 0 || views.get(index - 1).map.slot(chunk) != view.map.slot(chunk)) {
            view.exclusiveBytes += bytes;
        }
    }
}
