package io.keelson.agent.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.engine.host.Network.Lane;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.ProtocolException;

/// The dialer's first frame on each connection.
///
/// @param linkId random, and the same on both lanes of one attempt
/// @param node the dialer's name, which counts only if the directory gives that name the key that the dialer proved
record Hello(Lane lane, long linkId, String node) {
    /// What the connection is for. Transfers have 2, and other formats get other numbers.
    private static final int LINK = 1;

    private static final int FIXED_BYTES = 2 + Long.BYTES;
    private static final int MAX_NAME_BYTES = 253;

    static Hello decode(ByteBuf frame) throws ProtocolException {
        if (frame.readableBytes() <= FIXED_BYTES
                || frame.readableBytes() > FIXED_BYTES + MAX_NAME_BYTES
                || frame.readByte() != LINK) {
            throw new ProtocolException("the first frame is no greeting that this version knows");
        }
        Lane lane = frame.readBoolean() ? Lane.BULK : Lane.LIVE;
        return new Hello(lane, frame.readLong(), frame.toString(UTF_8));
    }

    ByteBuf encode() {
        ByteBuf frame = Unpooled.buffer().writeByte(LINK).writeBoolean(lane == Lane.BULK);
        return frame.writeLong(linkId).writeBytes(node.getBytes(UTF_8));
    }
}
