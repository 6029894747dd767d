package io.keelson.engine.store;

import static io.keelson.engine.host.DiskFile.PAGE_BYTES;

import io.keelson.authority.Position;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Inspection;
import io.keelson.engine.block.RegionCopy;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.store.checkpoint.Applier;
import io.keelson.engine.store.checkpoint.Checkpoint;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.extent.ChunkMap;
import io.keelson.engine.store.extent.Extent;
import io.keelson.engine.store.extent.MapFileCheck;
import io.keelson.engine.store.extent.Slots;
import io.keelson.engine.store.extent.UncachedBlocks;
import io.keelson.engine.store.format.StoreDirectory;
import io.keelson.engine.store.format.StoreException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/// Finds and mends rot in one store. A mend puts back the very bytes that a slot should hold, so it needs no record
/// in the log, and serves every view that shares the slot.
public final class StoreRepair {
    private final StoreWork work;
    private final StoreDirectory directory;
    private final Extent extent;
    private final SuperblockKeeper superblock;
    private final WritePipeline pipeline;

    /// @param seenBefore a later view has the same slot, so a scrub has read its data already
    private record Held(long chunk, int slot, long present, boolean seenBefore) {}

    StoreRepair(
            StoreWork work,
            StoreDirectory directory,
            Extent extent,
            SuperblockKeeper superblock,
            WritePipeline pipeline) {
        this.work = work;
        this.directory = directory;
        this.extent = extent;
        this.superblock = superblock;
        this.pipeline = pipeline;
    }

    /// The views in the order of a scrub: the volume, then its snapshots from the newest on.
    public List<Long> views() {
        return Stream.concat(
                        Stream.of(Snapshot.LIVE),
                        extent.snapshots.list().reversed().stream().map(Snapshot::number))
                .toList();
    }

    /// Reads up to `maxChunks` chunks that hold data, as of the committed position `asOf` or a later one. `done` gets
    /// nothing if the store lacks that position or that view.
    public void inspect(
            Position asOf,
            long view,
            long firstChunk,
            int maxChunks,
            boolean withData,
            Consumer<Optional<Inspection>> done) {
        whenAt(asOf, view, () -> done.accept(Optional.empty()), map -> {
            long limit = withData ? firstChunk + maxChunks : Blocks.END / extent.chunkBlocks;
            Optional<ChunkMap> later = withData ? Optional.empty() : laterThan(view);
            var held = new ArrayList<Held>();
            long chunk = map.nextMapped(firstChunk, limit);
            for (; chunk < limit && held.size() < maxChunks; chunk = map.nextMapped(chunk + 1, limit)) {
                // A slot with another reference is neither overwritten nor reused.
                extent.slots.retain(map.slot(chunk));
                boolean seenBefore = later.isPresent() && shares(later.get(), map, chunk);
                held.add(new Held(chunk, map.slot(chunk), map.present(chunk), seenBefore));
            }
            long endChunk = chunk;
            work.compute(
                    () -> Optional.of(read(held, endChunk, withData)),
                    done,
                    () -> held.forEach(each -> extent.slots.release(each.slot)));
        });
    }

    /// Rewrites blocks with what they held at the committed position `asOf`, but none that has changed since. `done`
    /// gets how many, or nothing if that has to be tried again.
    public void mend(Position asOf, long view, RegionCopy good, Consumer<OptionalInt> done) {
        whenAt(asOf, view, () -> done.accept(OptionalInt.empty()), map -> {
            RegionCopy wanted = good.only(map.present(good.index()) & ~changedSince(asOf, view, good.index()));
            int slot = map.slot(good.index());
            if (view == Snapshot.LIVE && asOf.lsn() < pipeline.applier.changes().afterLsn()) {
                done.accept(OptionalInt.empty());
            } else if (wanted.present() == 0) {
                done.accept(OptionalInt.of(0));
            } else {
                extent.slots.retain(slot);
                work.compute(
                        () -> {
                            new UncachedBlocks(extent.files).rewrite(slot, wanted);
                            return OptionalInt.of(Long.bitCount(wanted.present()));
                        },
                        // A write to the chunk meanwhile has copied it, and the damage with it.
                        count -> done.accept(slotOf(view, good.index()) == slot ? count : OptionalInt.empty()),
                        () -> extent.slots.release(slot));
            }
        });
    }

    /// Rewrites, from memory, the files that an open store never reads if they have rotted. `done` gets their names.
    public void checkFiles(Consumer<List<String>> done) {
        var rewritten = new ArrayList<String>();
        superblock.scrub(superblockRotted -> pipeline.checkpointer.betweenCheckpoints(over -> {
            Checkpoint durable = pipeline.checkpointer.durable();
            if (superblockRotted) {
                rewritten.add("superblock");
            }
            work.compute(() -> checkOnDisk(durable, rewritten), mapIsIntact -> {
                if (mapIsIntact) {
                    done.accept(rewritten);
                } else {
                    rewritten.add("map");
                    extent.mapFile.forgetStored(extent);
                    pipeline.checkpointer.checkpoint(0, () -> done.accept(rewritten));
                }
                over.run();
            });
        }));
    }

    /// Gives at least the blocks that applied records after `lsn` have changed, or nothing if that is not known.
    public void changedSince(long lsn, Consumer<Optional<RoaringBitmap>> done) {
        pipeline.checkpointer.changedSince(lsn, done);
    }

    /// Takes the store out of use for good, as one whose valid-looking data cannot be trusted.
    public void condemn(String reason) {
        work.run(() -> directory.condemn(reason), () -> work.fail(StoreException.damaged(reason)));
    }

    /// Repairs the checkpoint's file, and returns whether the map's is intact.
    private boolean checkOnDisk(Checkpoint durable, List<String> rewritten) throws IOException {
        if (directory.checkpoint().repair(durable.encode())) {
            rewritten.add("checkpoint");
        }
        return new MapFileCheck(directory.disk(), directory.map()).holds(durable.pages(), durable.catalog());
    }

    /// Runs `task` between two batches, when the map and the slots agree.
    private void whenAt(Position asOf, long view, Runnable unable, Consumer<ChunkMap> task) {
        boolean incomplete = pipeline.checkpointer.durable().rebuild() != null;
        if (incomplete || !pipeline.wal.history().holds(asOf)) {
            work.soon(unable);
            return;
        }
        pipeline.wal.commit(asOf.lsn());
        pipeline.applier.whenApplied(asOf.lsn(), () -> mapOf(view).ifPresentOrElse(task, unable));
    }

    private Optional<ChunkMap> mapOf(long view) {
        return view == Snapshot.LIVE
                ? Optional.of(extent.map)
                : extent.snapshots.view(view).map(found -> found.map);
    }

    /// The map of the view that a scrub has been through just before this one.
    private Optional<ChunkMap> laterThan(long view) {
        List<Long> views = views();
        return view == Snapshot.LIVE ? Optional.empty() : mapOf(views.get(views.indexOf(view) - 1));
    }

    private static boolean shares(ChunkMap later, ChunkMap map, long chunk) {
        return later.slot(chunk) == map.slot(chunk) && (map.present(chunk) & ~later.present(chunk)) == 0;
    }

    private int slotOf(long view, long chunk) {
        return mapOf(view).map(map -> map.slot(chunk)).orElse(Slots.NONE);
    }

    private long changedSince(Position asOf, long view, long chunk) {
        Applier applier = pipeline.applier;
        RoaringBitmap changed = applier.changes().changed(asOf.lsn(), applier.appliedLsn());
        return view == Snapshot.LIVE ? extent.geometry.mask(chunk, changed) : 0;
    }

    private Inspection read(List<Held> held, long endChunk, boolean withData) throws IOException {
        var uncached = new UncachedBlocks(extent.files);
        var chunks = new ArrayList<RegionCopy>();
        long readBytes = 0;
        for (Held each : held) {
            if (each.seenBefore) {
                chunks.add(uncached.list(each.chunk, each.slot, each.present));
                readBytes += PAGE_BYTES;
            } else {
                chunks.add(uncached.inspect(each.chunk, each.slot, each.present, withData));
                readBytes += extent.files.chunkBytes();
            }
        }
        return new Inspection(endChunk, readBytes, chunks);
    }
}
