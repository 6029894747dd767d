package io.keelson.engine.wire;

import io.keelson.engine.block.Allocation;
import io.netty.buffer.ByteBuf;

public sealed interface Outcome {
    /// This write and every earlier one of the connection are committed.
    record Committed() implements Outcome {}

    record Data(ByteBuf blocks) implements Outcome {}

    record Described(Allocation allocation) implements Outcome {}

    /// A block that the request needs fails its checksum.
    record Damaged() implements Outcome {}

    /// The write was not stored, and never will be unless it is sent again.
    record NoRoom() implements Outcome {}
}
