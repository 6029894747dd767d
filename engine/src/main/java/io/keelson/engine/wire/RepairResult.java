package io.keelson.engine.wire;

import io.keelson.engine.block.Inspection;

/// A replica's answer to a [RepairStep].
public sealed interface RepairResult {
    /// It lacks the position or the view, or the region moved during a mend.
    record NotNow() implements RepairResult {}

    record Inspected(Inspection inspection) implements RepairResult {}

    /// @param count of blocks, or of files
    record Mended(int count) implements RepairResult {}
}
