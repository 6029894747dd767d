package io.keelson.engine.wire;

import io.keelson.engine.block.Inspection;

/// A replica's answer to an [Inquiry].
public sealed interface Evidence {
    /// It lacks the position or the view, or the chunk moved during a mend.
    record NotNow() implements Evidence {}

    record Inspected(Inspection inspection) implements Evidence {}

    /// @param count of blocks, or of files
    record Mended(int count) implements Evidence {}
}
