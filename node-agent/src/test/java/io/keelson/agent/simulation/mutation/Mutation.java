package io.keelson.agent.simulation.mutation;

import io.keelson.agent.simulation.Simulation;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/// A mistake that the simulator must catch. Where a second guard in the shipped code would hide it, that goes too.
@SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable, and so are its records.
public enum Mutation {
    COMMIT_ON_OLD_VOTERS_ALONE(replication(
            "Membership", "next == null ? held : Math.min(held, heldByWriteQuorum(next, durableLsn))", "held")),
    NO_EPOCH_START_RECORD(
            replication("Primary", "append(new Change.EpochStart());", ""),
            replication("Primary", "epochStartLsn = store.head().lsn() + 1;", "epochStartLsn = store.head().lsn();"),
            replication("Primary", "&& held > store.committedLsn()", "&& (held > store.committedLsn() || !started)"),
            replication("Primary", "onlyStart ? head - 1 : head", "head")),
    PROPOSE_A_SET_THAT_LACKS_THE_LOG(
            replication("Membership", "|| heldBy(Quorums.majority(next.size()), next, durableLsn) < lsn", "")),
    RATIFY_ACROSS_AN_EPOCH(authority(
            "Ratification",
            "pass.leadership().map(Leadership::proposal).filter(proposal -> proposal.epoch() == draft.epoch)",
            """
                    pass.reports().stream().map(ReplicaReport::leadership)
                        .filter(old -> old != null && old.proposal() != null && draft.primary != null)
                        .map(Leadership::proposal).findFirst()""")),
    HIGHER_REVISION_PASSES_FOR_LATER(authority(
            "Ancestry",
            "long distance = later.revision() - earlier.revision();",
            "long distance = later.revision() - earlier.revision(); if (true) return distance >= 0;")),
    ROLL_CALL_WAITS_FOR_NOBODY(authority("Reinstatement", "if (!awaited.isEmpty())", "if (false)")),
    RESTORED_STATUS_WINS(
            authority("Reinstatement", "resumeFrom(roll.branches().getFirst())", "resumeFrom(pass.observed)")),
    ANSWERS_FROM_A_BACKUP_ELECT(authority("Elections", "if (beganUnwatched(pass))", "if (false)")),

    ELECT_THOUGH_NOBODY_IS_BETTER_PLACED(authority("Failover", "&& !complaints.returnedByPrimary(reach)", "")),
    SMALLER_FENCE_QUORUM(authority(
            "Ballot",
            "Quorums.fence(pass.draft.voters.size())",
            "Math.max(1, Quorums.fence(pass.draft.voters.size()) - 1)")),
    REBUILD_A_VOTER(
            replication("Peer", "if (primary.isVoter(replica))", "if (false)"),
            authority("VoterChange", "voters.removeIf(voter -> state(voter) == PeerState.REBUILDING)", "false"),
            replication(
                    "Roles", "return store.rebuildProgress().isEmpty() ? store.head() : null", "return store.head()")),
    UNCOMMITTED_RECORDS_IN_A_REBUILD(
            uncommittedWalLane(),
            replication(
                    "FollowerSession",
                    "frameEnds.addLast(records.last().lsn());",
                    "frameEnds.addLast(records.last().lsn()); if (contract.rebuild() != null) store.commit(records.last());"),
            replication("Recovery", "log.holds(facts.floor())", "true"),
            noOlderBaseRefusal()),
    BIT_SET_ON_RECEIVE(
            store(
                    "Store",
                    "wal.append(record);",
                    "wal.append(record); if (sink != null) sink.markApplied(record.change());"),
            uncommittedWalLane()),
    NO_BITMAP(store("BaseSink", "appliedBlocks.add(change.firstBlock(), change.endBlock());", "")),
    TRIM_SETS_NO_BIT(store("BaseSink", "appliedBlocks.add(", "if (change instanceof Change.Write) appliedBlocks.add(")),
    TRIM_MISSING_FROM_THE_RANGES(store(
            "ChangeLog", "= change.blockCount();", "= change instanceof Change.Write ? change.blockCount() : 0;")),
    HOLES_NOT_SENT(store("ViewReader", "new BaseBatch(cursor, holes,", "new BaseBatch(cursor, List.of(),")),
    FLOOR_MOVES_DURING_A_REBUILD(
            store("BaseSink", "new RebuildProgress(resumed.floor(),", "new RebuildProgress(viewPosition(),")),
    DELTA_IGNORES_THE_WAL(
            store("Checkpointer", "applier.changes().changed(lsn, applier.appliedLsn())", "new RoaringBitmap()")),
    DELTA_SPANS_A_GAP(
            store("ChangedRanges", "return reached <= lsn;", "return true;"),
            replication("Recovery", "log.holds(facts.floor())", "true"),
            replication("Recovery", "&& log.holds(claimed.floor())", "")),
    RESUME_WITH_AN_OLDER_BASE(replication("RebuildSession", "store.commit(highest);", ""), noOlderBaseRefusal()),
    RESUME_CLAIMS_THE_NEW_BASE_TOO_EARLY(store(
            "BaseSink",
            "return cursor > 0 && cursor >= resumed.cursor()",
            "long cursor = Math.max(this.cursor, resumed.cursor()); return cursor > 0")),
    WIPED_STORE_COMES_BACK_EMPTY(
            replication("Replica", "boolean create = recorded == null &&", "boolean create ="),
            replication(
                    "Replica",
                    "stores.create(name, newId,",
                    "stores.create(name, recorded == null ? newId : recorded,")),
    ACKNOWLEDGE_BEFORE_DURABLE(replication("Follower", "store.history().upTo(store.durableLsn())", "store.history()")),
    RESTARTED_PRIMARY_KEEPS_ITS_EPOCH(replication(
            "Roles",
            "new Authority.Primary(replica, services.name(), incarnation).equals(authority.primary())",
            "authority.primary() != null && authority.primary().replica().equals(replica)")),
    OLDER_EPOCH_PASSES_THE_GATE(
            replication("PublicationGate", "requestEpoch < epoch ?", "false ?"),
            replication("Roles", "|| epoch != gate.epoch()", "")),
    NEW_ATTACHMENT_KEEPS_THE_EPOCH(
            authority("Attachments", "if (pass.draft.epoch > 0)", "if (false)"),
            authority("Attachments", "if (pass.draft.primary != null)", "if (false)")),
    READS_OVERTAKE_RESENT_WRITES(new Patch("agent.attachment.HeldRequests", "doubtfulWrites = sentWrites.size();", "")),
    READS_SHOW_UNCOMMITTED_RECORDS(replication(
            "ClientPort",
            "read.count(), store.committedLsn(), blocks ->",
            "read.count(), store.head().lsn(), blocks ->")),
    PARTIAL_WRITE_MERGED_OUT_OF_ORDER(replication(
            "ClientPort", "patch.block(), 1, store.head().lsn()", "patch.block(), 1, store.committedLsn()")),
    WRITE_WITHOUT_ROOM_COUNTS_AS_STORED(
            new Patch("agent.attachment.HeldRequests", "doubtfulWrites == 0 && park(id)", "true")),
    WRITE_WITHOUT_SPACE_IS_DROPPED(
            store("GuardedDisk", "ballast.draw(source.position(start).remaining(), refusal);", "return;")),

    DAMAGED_BLOCK_IS_SERVED(
            store("BlockRead", "intact ? Optional.of(result) : Optional.empty()", "Optional.of(result)")),
    READ_FAILS_WHILE_A_COPY_IS_AWAY(
            replication("Repairs", "copies.byReplica().keySet().containsAll(polls.holders())", "true")),
    DAMAGE_IS_COPIED_UNDER_A_NEW_CHECKSUM(store("LostBlocks", "checksums[block] = MARK;", "checksums[block] = ZEROS;")),
    SCRUB_REPAIRS_NOTHING(replication("Scrub", "mayDiffer || (copies.damagedAnywhere() & ~changed) != 0", "mayDiffer")),

    SNAPSHOT_TAKEN_AFTER_ITS_BATCH(store("Applier", "entry.change() instanceof Change.OfSnapshot", "false")),
    SNAPSHOT_REPORTED_BEFORE_ITS_COMMIT(replication("SnapshotKeeper", "inRound = true; awaitedLsn =", """
            if (change instanceof Change.Take take && held != null) {
                held = new ArrayList<>(held);
                held.add(new SnapshotReport.Held(take.number(), take.takenMillis(), take.sizeBytes(), 0));
                onChange.run();
            }
            inRound = true; awaitedLsn =""")),
    SNAPSHOT_OVERWRITTEN_IN_PLACE(store("ChunkMap", "requireNonNull(page(pageIndex(chunk))).owners > 1 ||", "")),
    SNAPSHOT_PAGES_REUSED(
            store("MapFile", "RoaringBitmap.or(snapshotLocations, locations(previous))", "locations(previous)")),
    SNAPSHOT_TAKEN_AGAIN(replication(
            "SnapshotKeeper", "entry.number() > snapshots.lastNumber()", "entry.number() >= snapshots.lastNumber()")),
    SNAPSHOT_READ_WITHOUT_A_GRANT(replication("SnapshotReads", "&& grant.nodes().contains(node)", "")),
    SNAPSHOT_OF_AN_OLDER_SIZE(replication(
            "SnapshotKeeper", "primary.authority().spec().sizeBytes()", "primary.authority().spec().sizeBytes() / 2")),
    FILLED_BEFORE_ALL_IS_READ(replication("Restore", "appendedEnd == Blocks.END &&", "askedEnd == Blocks.END &&")),
    RESTORE_RESUMES_PAST_ITS_DATA(
            replication("Restore", "askedEnd = appendedEnd;", "askedEnd = Math.max(askedEnd, appendedEnd);")),
    REBUILD_LEAVES_SNAPSHOTS_OUT(store("BaseSink", "extent.snapshots.take(snapshot);", "")),
    REBUILD_UNSHARES_SNAPSHOTS(store(
            "BaseSource",
            "includeDifference(views.get(index - 1), sinceFloor)",
            "include(0, Blocks.END, Optional.empty())")),
    REBUILD_KEEPS_DROPPED_SNAPSHOTS(store(
            "Snapshots",
            "!plan.kept().contains(view.snapshot.number())",
            "!plan.kept().contains(view.snapshot.number()) && plan.kept().isEmpty()")),
    WAL_LANE_WRITES_INTO_A_SNAPSHOT(replication("RebuildSession", "viewsLacking(agreed) > 1", "false")),
    SNAPSHOT_OF_A_HALF_FILLED_MAP(replication("RebuildSession", "|| viewsLacking(agreed) <= 0", "|| true")),
    VIEW_COUNTS_BEFORE_IT_IS_DURABLE(store("BaseSink", "Math.max(durableViews, snapshots.size() - 1)", "views")),
    HOLES_SINCE_A_KEPT_SNAPSHOT_NOT_SENT(store(
            "ViewReader", "toSend.andNot(shared);", "toSend.clear(); includeDifference(earlier, Optional.empty());")),
    DIRECT_WRITE_GROWS_THE_DATA_FILE(store("DataSize", "data.growDurably(next);", "")),
    REPLAY_OVER_FAILED_PAGES(store("StoreOpener", "file.dropCache();", "file.sync();")),
    FAILED_STORE_CLOSES_CLEANLY(store("Store", "!work.hasFailed()", "true")),
    CHECKSUMS_CHANGED_WITHOUT_A_JOURNAL(
            store("ChecksumFile", "journal.save(RoaringBitmap.bitmapOf(slice), file);", "")),
    JOURNAL_OUTLIVES_ITS_CHECKPOINT(store("ChecksumFile", "journal.clear();", "")),
    ONLY_GOOD_COPY_IS_REWRITTEN(store("MirroredFile", "for (String slot : stale)", "for (String slot : slots())")),
    MOVE_KEEPS_THE_EPOCH(authority("Relocation", "Elections.begin(pass,", "pass.events.add(")),
    MOVED_VOTER_COUNTS_AT_ONCE(authority("Ballot", "|| pass.draft.moved.contains(voter.replica())", "")),
    OUTDATED_CLONE_IS_FOLLOWED(authority(
            "MovedDisks",
            "promised >= knownPromise(pass, member)",
            "isInUse(pass, member) ? promised >= knownPromise(pass, member) : true")),
    CLONE_IS_NOT_OUTDATED(authority("MovedDisks", "outdateCopies(pass, member, nodes);", "")),
    STRAY_PROMISES(replication("Roles", "if (isStray()) { stop(); } else if", "if")),
    SECOND_REPLACEMENT(authority(
            "Replacement", "pass.draft.staying().stream()", "java.util.List.copyOf(pass.draft.members).stream()")),
    REPLACEMENT_VOTES_BEFORE_RETIREMENT(
            authority("VoterChange", "voters.removeIf(voter -> replaces(learner, voter));", ""),
            authority("Ratification", "authority.successor(voter).filter(voters::contains).isPresent()", "false"));

    private static final int MOST_SEEDS = Integer.getInteger("keelson.mutationSeeds", 20_000);

    private final List<Patch> patches;

    Mutation(Patch... patches) {
        this.patches = List.of(patches);
    }

    /// Runs seeds from 0 on a copy of the code that has this mistake, and returns the first failure.
    public Optional<String> hunt() throws IOException, ReflectiveOperationException {
        Method run = load().loadClass(Simulation.class.getName()).getMethod("run", long.class, Consumer.class);
        for (long seed = 0; seed < MOST_SEEDS; seed++) {
            try {
                run.invoke(null, seed, null);
            } catch (InvocationTargetException failure) {
                if (failure.getCause() instanceof AssertionError caught) {
                    return Optional.of(caught.getMessage());
                }
                throw failure;
            }
        }
        return Optional.empty();
    }

    ClassLoader load() throws IOException {
        return new MutantLoader(patches);
    }

    private static Patch uncommittedWalLane() {
        return replication(
                "RebuildSession",
                "committedLsn = primary.store.committedLsn();",
                "committedLsn = primary.store.head().lsn();");
    }

    private static Patch noOlderBaseRefusal() {
        return replication("RebuildFollower", "contract.base().lsn() < store.committedLsn()", "false");
    }

    private static Patch authority(String type, String original, String replacement) {
        return new Patch("authority." + type, original, replacement);
    }

    private static Patch replication(String type, String original, String replacement) {
        return new Patch("agent.replication." + type, original, replacement);
    }

    private static Patch store(String type, String original, String replacement) {
        return new Patch("agent.store." + type, original, replacement);
    }
}
