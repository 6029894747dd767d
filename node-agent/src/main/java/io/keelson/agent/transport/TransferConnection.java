package io.keelson.agent.transport;

import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.List;

/// A connection as a [TransferServer] sees it.
record TransferConnection(TlsConnection connection) implements TransferServer.Connection {
    static void admit(TransferServer server, TlsConnection connection, ByteBuf greeting) throws ProtocolException {
        connection.handOver(new Owner(server.admit(new TransferConnection(connection), greeting)));
    }

    @Override
    public boolean provedKey(String fingerprint) {
        return connection.provedKey(fingerprint);
    }

    @Override
    public void send(List<ByteBuf> parts) {
        if (connection.isOpen()) {
            connection.send(parts);
        } else {
            parts.forEach(ByteBuf::release);
        }
    }

    @Override
    public long backlogBytes() {
        return connection.backlogBytes();
    }

    @Override
    public void close(String reason) {
        connection.close(reason);
    }

    private record Owner(TransferServer.Visit visit) implements TlsConnection.Owner {
        @Override
        public void received(TlsConnection connection, ByteBuf frame) throws ProtocolException {
            visit.received(frame);
        }

        @Override
        public void closed(TlsConnection connection, String reason) {
            visit.closed(reason);
        }
    }
}
