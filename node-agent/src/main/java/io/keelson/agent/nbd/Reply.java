package io.keelson.agent.nbd;

import static io.netty.buffer.Unpooled.EMPTY_BUFFER;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.engine.client.BlockDevice.Run;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;

/// The whole answer to a request: a simple reply, or one structured chunk. It owns its body.
record Reply(Request request, Form form, int errorCode, ByteBuf body) {
    private static final int STRUCTURED_MAGIC = 0x668e33ef;
    private static final int LAST_CHUNK = 1;
    private static final int HOLE_AND_ZERO = 3;

    enum Form {
        SIMPLE(16, 0),
        DATA_CHUNK(28, 1),
        STATUS_CHUNK(20, 5),
        ERROR_CHUNK(20, 0x8001);

        final int headerBytes;
        private final int chunkType;

        Form(int headerBytes, int chunkType) {
            this.headerBytes = headerBytes;
            this.chunkType = chunkType;
        }
    }

    static Reply done(Request request) {
        return new Reply(request, Form.SIMPLE, 0, EMPTY_BUFFER);
    }

    static Reply data(Request request, ByteBuf data, boolean structured) {
        return new Reply(request, structured ? Form.DATA_CHUNK : Form.SIMPLE, 0, data);
    }

    static Reply status(Request request, List<Run> runs) {
        ByteBuf body = Unpooled.buffer().writeInt(Negotiation.ALLOCATION_CONTEXT_ID);
        long left = request.length();
        for (int i = 0; i < Math.min(runs.size(), request.maxRuns()) && left > 0; i++) {
            long length = Math.min(runs.get(i).lengthBytes(), left);
            body.writeInt((int) length).writeInt(runs.get(i).hole() ? HOLE_AND_ZERO : 0);
            left -= length;
        }
        return new Reply(request, Form.STATUS_CHUNK, 0, body);
    }

    static Reply error(Request request, NbdError error, boolean structured) {
        if (!structured) {
            return new Reply(request, Form.SIMPLE, error.code, EMPTY_BUFFER);
        }
        byte[] message = error.message.getBytes(UTF_8);
        ByteBuf body = Unpooled.buffer().writeInt(error.code).writeShort(message.length);
        return new Reply(request, Form.ERROR_CHUNK, error.code, body.writeBytes(message));
    }

    void writeHeader(ByteBuf output) {
        if (form == Form.SIMPLE) {
            output.writeInt(Nbd.SIMPLE_REPLY_MAGIC).writeInt(errorCode).writeLong(request.cookie());
            return;
        }
        output.writeInt(STRUCTURED_MAGIC).writeShort(LAST_CHUNK).writeShort(form.chunkType);
        output.writeLong(request.cookie());
        if (form == Form.DATA_CHUNK) {
            output.writeInt(Long.BYTES + body.readableBytes()).writeLong(request.offset());
        } else {
            output.writeInt(body.readableBytes());
        }
    }
}
