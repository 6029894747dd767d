package io.keelson.agent.transport;

import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;

/// Serves imports and exports, whose keys are those of Transfers and not of nodes. Called on the loop.
public interface TransferServer {
    boolean isGranted(String fingerprint);

    /// Takes over a connection, or throws.
    ///
    /// @param greeting its first frame, lent
    TlsConnection.Owner admit(TlsConnection connection, ByteBuf greeting) throws ProtocolException;
}
