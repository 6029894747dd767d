package io.keelson.engine.simulation;

import static io.keelson.engine.simulation.Fault.API_OUTAGE;
import static io.keelson.engine.simulation.Fault.BROKEN_LINK;
import static io.keelson.engine.simulation.Fault.CANCEL_SESSION;
import static io.keelson.engine.simulation.Fault.CHANGE_REPLICAS;
import static io.keelson.engine.simulation.Fault.DELETE_REPLICA;
import static io.keelson.engine.simulation.Fault.FREEZE;
import static io.keelson.engine.simulation.Fault.ISOLATE;
import static io.keelson.engine.simulation.Fault.KILL;
import static io.keelson.engine.simulation.Fault.MOVE_ATTACHMENT;
import static io.keelson.engine.simulation.Fault.NODE_CUT_FROM_API;
import static io.keelson.engine.simulation.Fault.OPERATOR_PAUSE;
import static io.keelson.engine.simulation.Fault.POWER_CUT;
import static io.keelson.engine.simulation.Fault.POWER_CUT_IN_DISK_CALL;
import static io.keelson.engine.simulation.Fault.PROMOTE;
import static io.keelson.engine.simulation.Fault.REPLACE;
import static io.keelson.engine.simulation.Fault.ROLLBACK;
import static io.keelson.engine.simulation.Fault.STALLED_BULK_LANE;
import static io.keelson.engine.simulation.Fault.STRAND_PRIMARY;

import io.keelson.engine.simulation.fake.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/// What one run dwells on. Its openings set a part of the protocol going, its triggers are steps of that part, and
/// its blows fall on those steps: the windows that matter are too short to hit by chance.
record Theme(List<Fault> openings, List<Path> triggers, List<Fault> blows) {
    private static final Theme REBUILDS = new Theme(
            List.of(KILL, KILL, REPLACE, CHANGE_REPLICAS),
            List.of(Path.REBUILD_STARTED, Path.BASE_SENT, Path.WAL_LANE_DURING_BASE),
            List.of(
                    KILL,
                    POWER_CUT_IN_DISK_CALL,
                    STRAND_PRIMARY,
                    STRAND_PRIMARY,
                    BROKEN_LINK,
                    CANCEL_SESSION,
                    STALLED_BULK_LANE));
    private static final Theme ELECTIONS = new Theme(
            List.of(STRAND_PRIMARY, STRAND_PRIMARY, MOVE_ATTACHMENT),
            List.of(Path.PRIMARY_NAMED, Path.SERVING),
            List.of(
                    STRAND_PRIMARY,
                    STRAND_PRIMARY,
                    STRAND_PRIMARY,
                    ISOLATE,
                    POWER_CUT_IN_DISK_CALL,
                    FREEZE,
                    BROKEN_LINK));
    private static final Theme PROPOSALS = new Theme(
            List.of(REPLACE, CHANGE_REPLICAS),
            List.of(Path.PROPOSAL),
            List.of(OPERATOR_PAUSE, OPERATOR_PAUSE, API_OUTAGE, KILL, STRAND_PRIMARY, MOVE_ATTACHMENT));
    /// A replica comes back to a primary that was not there when it left.
    private static final Theme SUCCESSIONS =
            new Theme(List.of(KILL, REPLACE), List.of(Path.VOTERS_CHANGED), List.of(PROMOTE, PROMOTE, REPLACE));

    /// Writes are handed back while connections break, so that some of them may have been stored.
    private static final Theme FULL_DISKS = new Theme(
            List.of(Fault.ALL_DISKS_FULL, Fault.ALL_DISKS_FULL, Fault.FULL_DISK, STRAND_PRIMARY),
            List.of(Path.DISK_FULL, Path.WRITE_AWAITS_ROOM, Path.NEW_EPOCH),
            List.of(Fault.ALL_DISKS_FULL, Fault.FULL_DISK, KILL, BROKEN_LINK, PROMOTE));

    /// Repairs race with writes, trims, recoveries and restarts.
    private static final Theme DECAY = new Theme(
            List.of(
                    Fault.ROT_IN_BLOCKS,
                    Fault.ROT_IN_BLOCKS,
                    Fault.ROT_IN_BLOCKS,
                    Fault.ROT_IN_FILES,
                    Fault.SCRUB,
                    KILL,
                    KILL,
                    REPLACE),
            List.of(Path.REPAIR_STARTED, Path.SCRUB_STARTED, Path.REBUILD_STARTED, Path.CATCH_UP_STARTED, Path.SERVING),
            List.of(
                    Fault.ROT_IN_BLOCKS,
                    Fault.ROT_IN_BLOCKS,
                    Fault.ROT_IN_FILES,
                    Fault.SCRUB,
                    KILL,
                    POWER_CUT_IN_DISK_CALL,
                    ISOLATE));

    private static final Theme SNAPSHOTS = new Theme(
            List.of(Fault.TAKE_SNAPSHOT, Fault.TAKE_SNAPSHOT, KILL, REPLACE),
            List.of(
                    Path.SNAPSHOT_TAKEN,
                    Path.SNAPSHOT_DROPPED,
                    Path.REBUILD_STARTED,
                    Path.BASE_SENT,
                    Path.SNAPSHOT_IN_THE_WAL_LANE),
            List.of(
                    Fault.TAKE_SNAPSHOT,
                    Fault.DELETE_SNAPSHOT,
                    REPLACE,
                    KILL,
                    POWER_CUT_IN_DISK_CALL,
                    STRAND_PRIMARY,
                    CANCEL_SESSION));

    private static final Theme RESTORES = new Theme(
            List.of(Fault.RESTORE, Fault.RESTORE, Fault.TAKE_SNAPSHOT),
            List.of(Path.SNAPSHOT_SENT_TO_A_COPY),
            List.of(
                    KILL,
                    POWER_CUT_IN_DISK_CALL,
                    ISOLATE,
                    STRAND_PRIMARY,
                    BROKEN_LINK,
                    Fault.DELETE_SNAPSHOT,
                    REPLACE));

    private static final Theme ROLLBACKS = new Theme(
            List.of(
                    REPLACE,
                    MOVE_ATTACHMENT,
                    KILL,
                    NODE_CUT_FROM_API,
                    CHANGE_REPLICAS,
                    DELETE_REPLICA,
                    Fault.TAKE_SNAPSHOT),
            List.of(Path.SERVING, Path.VOTERS_CHANGED, Path.PRIMARY_NAMED),
            List.of(ROLLBACK, ROLLBACK, ROLLBACK, MOVE_ATTACHMENT, NODE_CUT_FROM_API, POWER_CUT, REPLACE));

    private static final Theme MOVES = new Theme(
            List.of(Fault.MOVE_DISK, Fault.MOVE_DISK, KILL, REPLACE),
            List.of(Path.NEW_EPOCH, Path.SERVING, Path.REBUILD_STARTED),
            List.of(Fault.MOVE_DISK, KILL, STRAND_PRIMARY, NODE_CUT_FROM_API, OPERATOR_PAUSE));

    /// Links are cut for minutes while a handover or a change of voters is due.
    private static final Theme PARTITIONS = new Theme(
            List.of(CHANGE_REPLICAS, CHANGE_REPLICAS, REPLACE, PROMOTE, KILL, MOVE_ATTACHMENT),
            List.of(Path.NEW_EPOCH, Path.PROPOSAL, Path.REPLACEMENT),
            List.of(Fault.LASTING_PARTITION, Fault.LASTING_PARTITION, KILL, CHANGE_REPLICAS));

    /// Each run uses a few kinds of fault, and so uses them often.
    static Theme random(Scheduler dice) {
        if (dice.oneIn(2)) {
            return dice.pick(List.of(
                    REBUILDS,
                    REBUILDS,
                    REBUILDS,
                    ELECTIONS,
                    ELECTIONS,
                    PROPOSALS,
                    SUCCESSIONS,
                    ROLLBACKS,
                    SNAPSHOTS,
                    RESTORES,
                    FULL_DISKS,
                    MOVES,
                    PARTITIONS,
                    DECAY,
                    DECAY));
        }
        // Most of the protocol runs only after an absence.
        var faults = new ArrayList<>(List.of(dice.pick(List.of(KILL, POWER_CUT, ISOLATE, STRAND_PRIMARY))));
        for (Fault fault : Fault.values()) {
            // A salvage excuses lost writes, so most runs must do without.
            if (dice.oneIn(fault == Fault.SALVAGE || fault == Fault.DISASTER ? 8 : 4)) {
                faults.add(fault);
            }
        }
        return new Theme(
                faults, Stream.generate(() -> dice.pick(Path.TRIGGERS)).limit(4).toList(), faults);
    }
}
