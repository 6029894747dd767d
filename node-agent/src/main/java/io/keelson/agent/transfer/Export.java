package io.keelson.agent.transfer;

import io.keelson.transfer.Frame;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;

/// A role that only reads.
interface Export extends TransferSession.Role {
    void read(long firstBlock, TransferSession.Answer answer) throws ProtocolException;

    @Override
    default void serve(Frame request, ByteBuf bytes, TransferSession.Answer answer) throws ProtocolException {
        if (!(request instanceof Frame.Read(var firstBlock))) {
            throw new ProtocolException("an export takes only reads");
        }
        read(firstBlock, answer);
    }
}
