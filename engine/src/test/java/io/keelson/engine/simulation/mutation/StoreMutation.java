package io.keelson.engine.simulation.mutation;

import static io.keelson.engine.simulation.mutation.Patch.engine;

import java.util.List;

/// Mistakes in how a replica keeps its data.
@SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable, and so are its records.
enum StoreMutation implements Mutation {
    BIT_SET_ON_RECEIVE(
            engine("StoreLog", "wal.append(record);", "wal.append(record); applier.received(record.change());"),
            engine(
                    "Applier",
                    "public void stop() {",
                    "public void received(Change change) { if (rebuild != null) rebuild.markApplied(change); } public void stop() {"),
            ReplicationMutation.uncommittedWalLane()),
    NO_BITMAP(engine("BaseSink", "appliedBlocks.add(change.firstBlock(), change.endBlock());", "")),
    TRIM_SETS_NO_BIT(
            engine("BaseSink", "appliedBlocks.add(", "if (change instanceof Change.Write) appliedBlocks.add(")),
    TRIM_MISSING_FROM_THE_RANGES(engine(
            "ChangeLog",
            "add(change.blockCount());",
            "add(change instanceof Change.Write ? change.blockCount() : 0);")),
    HOLES_NOT_SENT(engine("ViewReader", "allocate(cursor, holes,", "allocate(cursor, List.of(),")),
    FLOOR_MOVES_DURING_A_REBUILD(
            engine("BaseSink", "new RebuildProgress(resumed.floor(),", "new RebuildProgress(viewPosition(),")),
    DELTA_IGNORES_THE_WAL(
            engine("Checkpointer", "applier.changes().changed(lsn, applier.appliedLsn())", "new RoaringBitmap()")),
    DELTA_SPANS_A_GAP(
            engine("ChangedRanges", "return reached <= lsn;", "return true;"),
            ReplicationMutation.anyFloorIsTrusted(),
            ReplicationMutation.anyProgressIsTrusted()),
    RESUME_CLAIMS_THE_NEW_BASE_TOO_EARLY(engine(
            "BaseSink",
            "return cursor > 0 && cursor >= resumed.cursor()",
            "long cursor = Math.max(this.cursor, resumed.cursor()); return cursor > 0")),
    WRITE_WITHOUT_SPACE_IS_DROPPED(
            engine("GuardedDisk", "reserveFile.draw(source.position(start).remaining(), refusal);", "return;")),
    DAMAGED_BLOCK_IS_SERVED(
            engine("BlockRead", "intact ? Optional.of(result) : Optional.empty()", "Optional.of(result)")),
    DAMAGE_IS_COPIED_UNDER_A_NEW_CHECKSUM(
            engine("LostBlocks", "checksums[block] = MARK;", "checksums[block] = ZEROS;")),
    SNAPSHOT_TAKEN_AFTER_ITS_BATCH(engine("Applier", "entry.change() instanceof Change.OfSnapshot", "false")),
    SNAPSHOT_OVERWRITTEN_IN_PLACE(engine("ChunkMap", "requireNonNull(page(pageIndex(chunk))).owners > 1 ||", "")),
    SNAPSHOT_PAGES_REUSED(
            engine("MapFile", "RoaringBitmap.or(snapshotLocations, locations(previous))", "locations(previous)")),
    REBUILD_LEAVES_SNAPSHOTS_OUT(engine("BaseSink", "extent.snapshots.take(snapshot);", "")),
    REBUILD_UNSHARES_SNAPSHOTS(engine(
            "BaseSource",
            "includeDifference(views.get(index - 1), sinceFloor)",
            "include(0, Blocks.END, Optional.empty())")),
    REBUILD_KEEPS_DROPPED_SNAPSHOTS(engine(
            "Snapshots",
            "!plan.kept().contains(view.snapshot.number())",
            "!plan.kept().contains(view.snapshot.number()) && plan.kept().isEmpty()")),
    VIEW_COUNTS_BEFORE_IT_IS_DURABLE(engine("BaseSink", "Math.max(durableViews, snapshots.size() - 1)", "views")),
    HOLES_SINCE_A_KEPT_SNAPSHOT_NOT_SENT(engine(
            "ViewReader", "toSend.andNot(shared);", "toSend.clear(); includeDifference(earlier, Optional.empty());")),
    DIRECT_WRITE_GROWS_THE_DATA_FILE(engine("DataSize", "data.growDurably(next);", "")),
    REPLAY_OVER_FAILED_PAGES(engine("StoreDirectory", "file.dropCache();", "file.sync();")),
    FAILED_STORE_CLOSES_CLEANLY(engine("Store", "!work.hasFailed()", "true")),
    CHECKSUMS_CHANGED_WITHOUT_A_JOURNAL(
            engine("ChecksumFile", "journal.save(RoaringBitmap.bitmapOf(slice), file);", "")),
    JOURNAL_OUTLIVES_ITS_CHECKPOINT(engine("ChecksumFile", "journal.clear();", "")),
    ONLY_GOOD_COPY_IS_REWRITTEN(engine("MirroredFile", "for (String slot : stale)", "for (String slot : slots)"));

    private final List<Patch> patches;

    StoreMutation(Patch... patches) {
        this.patches = List.of(patches);
    }

    @Override
    public List<Patch> patches() {
        return patches;
    }
}
