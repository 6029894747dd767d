package io.keelson.engine.client;

import io.netty.buffer.ByteBuf;
import java.util.List;

/// An attached volume, used on the [Loop] alone. Any offset and length within the size will do.
///
/// A write is durable when it completes, so there is no flush. Without a quorum requests wait. Each completion is
/// called once, and never before the request has returned.
public interface BlockDevice {
    /// The most that one read or write may carry.
    int MAX_TRANSFER_BYTES = 32 << 20;

    String volumeName();

    /// It may grow, and never shrinks.
    long sizeBytes();

    /// The completion owns the buffer, which may be a composite one.
    void read(long offset, int length, Completion<ByteBuf> completion);

    /// Takes over the caller's reference to `data`, a contiguous buffer.
    void write(long offset, ByteBuf data, Completion<Done> completion);

    /// Makes a range read as zeros, and frees its whole blocks.
    void zero(long offset, long length, Completion<Done> completion);

    /// Describes the range from `offset` on. The runs may end before the range does, but cover at least one byte.
    void allocation(long offset, long length, Completion<List<Run>> completion);

    /// @param hole the run takes no space and reads as zeros
    record Run(long lengthBytes, boolean hole) {}

    enum Done {
        DONE
    }

    enum Failure {
        /// The attachment has ended. A write that fails so may or may not have been stored.
        DETACHED,
        /// A block failed its checksum.
        DAMAGED
    }

    interface Completion<T> {
        void completed(T result);

        void failed(Failure failure);
    }
}
