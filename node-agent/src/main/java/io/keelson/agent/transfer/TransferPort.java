package io.keelson.agent.transfer;

import io.keelson.agent.transport.TlsConnection;
import io.keelson.agent.transport.TransferServer;
import io.keelson.engine.host.Loop;
import io.keelson.engine.replica.Replica;
import io.keelson.transfer.Frame;
import io.keelson.transfer.Wire;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/// Admits the keys that Transfers name, each to its own transfer and with one connection. Called on the loop.
public final class TransferPort implements TransferServer {
    /// Each may hold a window of frames in memory.
    static final int MAX_SESSIONS = 8;

    private final Loop loop;
    private final Function<String, List<Replica>> replicas;
    private final Map<String, Grant> grants = new HashMap<>();
    private final Map<String, TransferSession> sessions = new HashMap<>();

    /// @param replicas gives this node's replicas of the volumes of some name
    public TransferPort(Loop loop, Function<String, List<Replica>> replicas) {
        this.loop = loop;
        this.replicas = replicas;
    }

    public void grant(Grant grant) {
        if (!grant.equals(grants.put(grant.transfer(), grant))) {
            disconnect(grant.transfer(), "its grant changed");
        }
    }

    public void revoke(String transfer) {
        grants.remove(transfer);
        disconnect(transfer, "its Transfer was deleted");
    }

    public void close() {
        List.copyOf(grants.keySet()).forEach(this::revoke);
    }

    @Override
    public boolean isGranted(String fingerprint) {
        return grants.values().stream().anyMatch(grant -> grant.fingerprint().equals(fingerprint));
    }

    @Override
    public TlsConnection.Owner admit(TlsConnection connection, ByteBuf greeting) throws ProtocolException {
        Grant grant = Wire.decode(greeting.nioBuffer()) instanceof Frame.Open(var name) ? grants.get(name) : null;
        if (grant == null || !connection.provedKey(grant.fingerprint())) {
            throw new ProtocolException("the greeting names no Transfer that has this key");
        }
        disconnect(grant.transfer(), "a newer connection came");
        boolean busy =
                sessions.values().stream().filter(TransferSession::isActive).count() >= MAX_SESSIONS;
        var session = new TransferSession(loop, connection);
        sessions.put(grant.transfer(), session);
        if (busy) {
            session.refuse("it serves " + MAX_SESSIONS + " transfers, which is the limit", false);
        } else {
            begin(grant, session);
        }
        return session;
    }

    private void begin(Grant grant, TransferSession session) {
        List<Replica> here = replicas.apply(grant.volumeName()).stream()
                .filter(replica -> grant.volumeId() == null
                        || replica.authority().volumeId().equals(grant.volumeId()))
                .toList();
        if (grant.volumeId() == null) {
            Import.begin(grant, here, session);
        } else if (grant.replica() == null) {
            SnapshotExport.begin(grant, here, session);
        } else {
            RetiredExport.begin(grant, here, session);
        }
    }

    private void disconnect(String transfer, String reason) {
        TransferSession session = sessions.remove(transfer);
        if (session != null) {
            session.disconnect(reason);
        }
    }
}
