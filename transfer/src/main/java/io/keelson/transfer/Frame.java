package io.keelson.transfer;

import io.keelson.authority.Position;
import java.nio.ByteBuffer;

/// What the plugin and an agent say to each other. [Wire] gives the bytes.
///
/// The plugin opens, and the agent answers each frame with one, in order. A refusal takes the place of any answer,
/// and is the last. Nothing is kept between connections: the plugin repeats what was not answered.
///
/// | the plugin sends | the answer |
/// | --- | --- |
/// | [Open] | [Opened] |
/// | [Read] | [ImageSegment] |
/// | [ImageSegment], [Seal] | [Stored] |
public sealed interface Frame
        permits Frame.Open, Frame.Opened, Frame.Read, ImageSegment, Frame.Seal, Frame.Stored, Frame.Refused {
    /// The most frames that may wait for an answer.
    int WINDOW = 32;

    /// The bytes that end the frame, and that a sender need not copy.
    default ByteBuffer data() {
        return ByteBuffer.allocate(0);
    }

    /// @param transfer the name of the Transfer that has the key of this connection
    record Open(String transfer) implements Frame {}

    /// Two answers are equal only if they are about the same data.
    ///
    /// @param position that of the last record in what an export reads
    /// @param dataBytes all that is not a hole
    record Opened(Position position, long sizeBytes, long dataBytes, UncommittedTail tail) implements Frame {
        public static final Opened FOR_IMPORT = new Opened(Position.START, 0, 0, UncommittedTail.NONE);
    }

    /// Asks for the segment that begins at this block.
    record Read(long firstBlock) implements Frame {
        public Read {
            ImageSegment.requireStart(firstBlock);
        }
    }

    /// Says that an image is all sent and stored. The agent checks that the volume is that large, and has that much.
    record Seal(long sizeBytes, long dataBytes) implements Frame {}

    /// It is durable on a write quorum.
    record Stored() implements Frame {}

    /// @param lasting asking again, or elsewhere, is no use
    record Refused(String reason, boolean lasting) implements Frame {}
}
