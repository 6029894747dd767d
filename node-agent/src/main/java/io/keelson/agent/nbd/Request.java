package io.keelson.agent.nbd;

import static io.keelson.engine.client.BlockDevice.MAX_TRANSFER_BYTES;

import io.keelson.agent.nbd.Nbd.Command;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import org.jspecify.annotations.Nullable;

/// The header of a request, as the client sent it.
record Request(Command command, int flags, long cookie, long offset, long length) {
    /// The most runs in one reply to a block status request.
    static final int MAX_RUNS = 4096;

    /// Any request takes some heap, and one that is not aligned takes the block at each of its ends.
    static final int LEAST_COST_BYTES = 8 << 10;

    /// Reads the header at the start of `input`, and consumes nothing.
    static Request peek(ByteBuf input) throws ProtocolException {
        int at = input.readerIndex();
        if (input.getInt(at) != Nbd.REQUEST_MAGIC) {
            throw new ProtocolException("a request has the wrong magic number");
        }
        var request = new Request(
                Command.of(input.getUnsignedShort(at + 6)),
                input.getUnsignedShort(at + 4),
                input.getLong(at + 8),
                input.getLong(at + 16),
                input.getUnsignedInt(at + 24));
        if (request.command == Command.WRITE && request.length > MAX_TRANSFER_BYTES) {
            throw new ProtocolException("a write has " + request.length + " bytes; the limit is " + MAX_TRANSFER_BYTES);
        }
        return request;
    }

    /// The memory that it may need until it is answered.
    int costBytes() {
        return Math.max(dataBytes(), LEAST_COST_BYTES);
    }

    private int dataBytes() {
        return switch (command) {
            case READ, WRITE -> length > MAX_TRANSFER_BYTES ? 0 : (int) length;
            case BLOCK_STATUS -> maxRuns() * Long.BYTES;
            case DISCONNECT, FLUSH, TRIM, WRITE_ZEROES, UNKNOWN -> 0;
        };
    }

    int maxRuns() {
        return (flags & Nbd.REQ_ONE) != 0 ? 1 : MAX_RUNS;
    }

    /// Why a device of this size cannot take the request, if it cannot.
    @Nullable
    NbdError problem(long sizeBytes) {
        if (command == Command.UNKNOWN) {
            return NbdError.UNKNOWN_COMMAND;
        }
        if ((flags & ~command.allowedFlags) != 0) {
            return NbdError.UNKNOWN_FLAG;
        }
        if (command == Command.FLUSH) {
            return null;
        }
        if (length == 0 || (command == Command.READ && length > MAX_TRANSFER_BYTES)) {
            return NbdError.BAD_LENGTH;
        }
        if (offset < 0 || offset > sizeBytes - length) {
            boolean writes = command == Command.WRITE || command == Command.WRITE_ZEROES;
            return writes ? NbdError.WRITE_PAST_END : NbdError.PAST_END;
        }
        return null;
    }
}
