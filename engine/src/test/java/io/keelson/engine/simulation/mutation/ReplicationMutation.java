package io.keelson.engine.simulation.mutation;

import static io.keelson.engine.simulation.mutation.Patch.engine;

import java.util.List;

/// Mistakes in what agents do and say to each other.
@SuppressWarnings("ImmutableEnumChecker") // The list is unmodifiable, and so are its records.
enum ReplicationMutation implements Mutation {
    COMMIT_ON_OLD_VOTERS_ALONE(
            engine("Membership", "next == null ? held : Math.min(held, heldByWriteQuorum(next, durableLsn))", "held")),
    VOTERS_ON_ONE_NODE_COUNT_TWICE(engine("Membership", "return nodesAreShared ?", "return false ?")),
    NO_EPOCH_START_RECORD(
            engine("Primary", "append(new Change.EpochStart());", ""),
            engine(
                    "Primary",
                    "epochStartLsn = store.log().head().lsn() + 1;",
                    "epochStartLsn = store.log().head().lsn();"),
            engine(
                    "Primary",
                    "&& held > store.log().committedLsn()",
                    "&& (held > store.log().committedLsn() || !started)"),
            engine("Primary", "onlyStart ? head - 1 : head", "head")),
    PROPOSE_A_SET_THAT_LACKS_THE_LOG(
            engine("Membership", "|| heldBy(Quorums.majority(next.size()), next, durableLsn) < lsn", "")),
    REBUILD_NEVER_COMPLETES(
            engine("Session", "if (ack.baseComplete() &&", "if (agreed.rebuild() == null && ack.baseComplete() &&")),
    REBUILD_A_VOTER(
            engine("Peer", "if (membership.isVoter(replica()))", "if (false)"),
            PlannerMutation.rebuildingVoterStays(),
            engine(
                    "Roles",
                    "return store.rebuild().progress().isEmpty() ? store.log().head() : null",
                    "return store.log().head()")),
    UNCOMMITTED_RECORDS_IN_A_REBUILD(
            uncommittedWalLane(),
            engine(
                    "IncomingSession",
                    "frameEnds.addLast(records.last().lsn());",
                    "frameEnds.addLast(records.last().lsn()); if (contract.rebuild() != null) store.log().commit(records.last());"),
            anyFloorIsTrusted(),
            noOlderBaseRefusal()),
    RESUME_WITH_AN_OLDER_BASE(
            engine("RebuildSession", "store.log().commit(learner.highest);", ""), noOlderBaseRefusal()),
    WIPED_STORE_COMES_BACK_EMPTY(
            engine("StoreHandle", "boolean create = recorded == null &&", "boolean create ="),
            engine(
                    "StoreHandle",
                    "stores.create(name, newId,",
                    "stores.create(name, recorded == null ? newId : recorded,")),
    ACKNOWLEDGE_BEFORE_DURABLE(
            engine("Follower", "store.log().history().upTo(store.log().durableLsn())", "store.log().history()")),
    RESTARTED_PRIMARY_KEEPS_ITS_EPOCH(engine(
            "Roles",
            "self.equals(authority.primary())",
            "authority.primary() != null && authority.primary().replica().equals(self.replica())")),
    OLDER_EPOCH_PASSES_THE_GATE(
            engine("PublicationGate", "requestEpoch < epoch ?", "false ?"),
            engine("Roles", "&& epoch == gate.epoch()", "")),
    READS_OVERTAKE_RESENT_WRITES(engine("HeldRequests", "doubtfulWrites = sentWrites.size();", "")),
    READS_SHOW_UNCOMMITTED_RECORDS(
            engine("ClientPort", "read.count(), log.committedLsn(),", "read.count(), store.log().head().lsn(),")),
    PARTIAL_WRITE_MERGED_OUT_OF_ORDER(engine("ClientPort", "() -> store.log().head().lsn()", "log::committedLsn")),
    WRITE_WITHOUT_ROOM_COUNTS_AS_STORED(engine("HeldRequests", "doubtfulWrites == 0 && park(id)", "true")),
    READ_FAILS_WHILE_A_COPY_IS_AWAY(
            engine("Repairs", "copies.byReplica().keySet().containsAll(requests.holders())", "true")),
    SCRUB_REPAIRS_NOTHING(engine("Scrub", "mayDiffer || (copies.damagedAnywhere() & ~changed) != 0", "mayDiffer")),
    SNAPSHOT_REPORTED_BEFORE_ITS_COMMIT(engine("SnapshotKeeper", "inRound = true; awaitedLsn =", """
            if (change instanceof Change.Take take && held != null) {
                held = new ArrayList<>(held);
                held.add(new SnapshotReport.Held(take.number(), take.takenMillis(), take.sizeBytes(), 0));
                onChange.run();
            }
            inRound = true; awaitedLsn =""")),
    SNAPSHOT_TAKEN_AGAIN(
            engine("SnapshotKeeper", "entry.number() > views.lastNumber()", "entry.number() >= views.lastNumber()")),
    SNAPSHOT_READ_WITHOUT_A_GRANT(engine("SnapshotReads", "&& grant.nodes().contains(back.node())", "")),
    SNAPSHOT_OF_AN_OLDER_SIZE(
            engine("SnapshotKeeper", "log.authority().spec().sizeBytes()", "log.authority().spec().sizeBytes() / 2")),
    FILLED_BEFORE_ALL_IS_READ(engine("Restore", "appendedEnd == Blocks.END &&", "askedEnd == Blocks.END &&")),
    RESTORE_RESUMES_PAST_ITS_DATA(
            engine("Restore", "askedEnd = appendedEnd;", "askedEnd = Math.max(askedEnd, appendedEnd);")),
    WAL_LANE_WRITES_INTO_A_SNAPSHOT(engine("RebuildSession", "viewsLacking(agreed) > 1", "false")),
    SNAPSHOT_OF_A_HALF_FILLED_MAP(engine("RebuildSession", "|| viewsLacking(agreed) <= 0", "|| true")),
    STRAY_PROMISES(engine("Roles", "if (isStray()) { stop(); } else if", "if"));

    private final List<Patch> patches;

    ReplicationMutation(Patch... patches) {
        this.patches = List.of(patches);
    }

    @Override
    public List<Patch> patches() {
        return patches;
    }

    static Patch anyFloorIsTrusted() {
        return engine("Recovery", "log.holds(facts.floor())", "true");
    }

    static Patch anyProgressIsTrusted() {
        return engine("Recovery", "&& log.holds(claimed.floor())", "");
    }

    static Patch uncommittedWalLane() {
        return engine(
                "RebuildSession",
                "committedLsn = store.log().committedLsn();",
                "committedLsn = store.log().head().lsn();");
    }

    private static Patch noOlderBaseRefusal() {
        return engine("IncomingRebuild", "contract.base().lsn() < store.log().committedLsn()", "false");
    }
}
