package io.keelson.engine.store;

import io.keelson.engine.host.DiskFile;
import io.keelson.engine.store.checkpoint.Applier;
import io.keelson.engine.store.checkpoint.Checkpointer;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreSettings;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.offline.StoreOpener.Recovered;
import io.keelson.engine.store.wal.SegmentPool;
import io.keelson.engine.store.wal.SegmentSupply;
import io.keelson.engine.store.wal.Wal;
import io.keelson.engine.store.wal.WalMark;
import java.io.Closeable;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/// The stages that a record passes: WAL, applier, checkpointer. Each knows only those before it. All that goes the
/// other way is here: which stage wakes which, and what holds the WAL back.
final class WritePipeline implements Wal.Listener {
    final Wal wal;
    final Applier applier;
    final Checkpointer checkpointer;
    private final WalMark.Writer walMark;
    private Runnable onAdvance = () -> {};

    WritePipeline(StoreWork work, StoreSettings settings, SegmentPool pool, FreeSpace space, Recovered found) {
        long salt = found.superblock().salt();
        var supply = new SegmentSupply(
                work, settings, found.directory(), pool, found.log().segments(), salt);
        wal = new Wal(work, settings, found.extent(), found.log(), supply, this);
        applier = new Applier(
                work, settings, found.extent(), wal, found.changes(), found.replayedBytes(), this::batchApplied);
        checkpointer = new Checkpointer(
                work, settings, space, found.directory(), found.extent(), wal, applier, found.checkpoint());
        walMark = new WalMark.Writer(work, settings, found.directory());
    }

    /// @param advanced hears of each group, after the stages have
    void start(Runnable advanced) {
        onAdvance = advanced;
        checkpointer.wake();
    }

    @Override
    public Duration pause() {
        return applier.isBehind() ? Wal.STALL : checkpointer.pause();
    }

    @Override
    public void groupWritten() {
        walMark.groupWritten(wal.segments.nextGroup, wal.durableLsn());
        applier.resume();
        checkpointer.wake();
        onAdvance.run();
    }

    private void batchApplied() {
        checkpointer.wake();
        wal.resume();
    }

    /// Cancels the timers, and returns what writes the last mark of the WAL's end.
    Closeable stop() {
        wal.stop();
        applier.stop();
        checkpointer.stop();
        return walMark.stop();
    }

    /// Drops the records in memory once no work is pending, and returns the files of the WAL.
    List<DiskFile> release() {
        wal.recent.removeAfter(-1);
        return Stream.concat(wal.segments.all().stream(), checkpointer.leaving.stream())
                .map(segment -> segment.file)
                .toList();
    }
}
