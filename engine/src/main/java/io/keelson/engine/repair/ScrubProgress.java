package io.keelson.engine.repair;

import io.keelson.engine.block.Snapshot;
import java.util.List;

/// How far a scrub has come, and what it has found. Any primary can go on from it.
///
/// @param view 0 for the volume, which comes first, or the number of a snapshot; those follow from the newest on
/// @param replicas those that have been read all the way; none at the start
/// @param repaired blocks and files, on all replicas together
/// @param difference how the replicas differ, in words for a person; empty if they do not
/// @param gap why something could not be checked or repaired; empty if all could
public record ScrubProgress(
        State state,
        long view,
        long nextBlock,
        List<String> replicas,
        long checkedBytes,
        long repaired,
        long lostBlocks,
        String difference,
        String gap) {
    public static final ScrubProgress START =
            new ScrubProgress(State.RUNNING, Snapshot.LIVE, 0, List.of(), 0, 0, 0, "", "");

    public enum State {
        RUNNING,
        /// This node is not the primary, or no longer.
        INTERRUPTED,
        FINISHED
    }

    public ScrubProgress in(State next) {
        return new ScrubProgress(next, view, nextBlock, replicas, checkedBytes, repaired, lostBlocks, difference, gap);
    }
}
