package io.keelson.agent.transfer;

import io.keelson.transfer.Frame;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;

/// A role that only reads.
interface Export extends Conversation.Role {
    void read(long firstBlock, Conversation.Answer answer) throws ProtocolException;

    @Override
    default void serve(Frame request, ByteBuf bytes, Conversation.Answer answer) throws ProtocolException {
        if (!(request instanceof Frame.Read(var firstBlock))) {
            throw new ProtocolException("an export takes only reads");
        }
        read(firstBlock, answer);
    }
}
