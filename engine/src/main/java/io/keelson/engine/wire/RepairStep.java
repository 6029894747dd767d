package io.keelson.engine.wire;

import io.keelson.authority.Position;
import io.keelson.engine.block.RegionCopy;

/// What a primary asks of a replica, itself included, to find and mend rot. A view is 0 for the volume, or the
/// number of a snapshot. A position is a committed one.
public sealed interface RepairStep {
    int MAX_SURVEY_REGIONS = 16;

    /// Verifies the next regions that hold data, at the pace of the node's scrubs, and gives their checksums.
    ///
    /// @param requested a person waits for the result
    /// @param busy the primary's node has clients to yield to
    record Survey(Position asOf, long view, long firstRegion, boolean requested, boolean busy) implements RepairStep {}

    /// Verifies one region at once, and gives its data too.
    record Fetch(Position asOf, long view, long region) implements RepairStep {}

    /// @param good what some blocks held at `asOf`
    record Mend(Position asOf, long view, RegionCopy good) implements RepairStep {}

    /// Verifies the files that an open store never reads, and rewrites them if need be.
    record CheckFiles() implements RepairStep {}

    /// The store's data differs from that of the other replicas. There is no answer.
    record Condemn(String reason) implements RepairStep {}
}
