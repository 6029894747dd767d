package io.keelson.agent.transport;

import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.List;

/// Serves imports and exports, whose keys are those of Transfers and not of nodes. Called on the loop.
public interface TransferServer {
    boolean isInvited(String fingerprint);

    /// Takes over a connection, or throws.
    ///
    /// @param greeting its first frame, lent
    Visit admit(Connection connection, ByteBuf greeting) throws ProtocolException;

    interface Connection {
        boolean provedKey(String fingerprint);

        /// Sends `parts` as one frame, and releases them.
        void send(List<ByteBuf> parts);

        long backlogBytes();

        void close(String reason);
    }

    interface Visit {
        /// Lends a frame.
        void received(ByteBuf frame) throws ProtocolException;

        void closed(String reason);
    }
}
