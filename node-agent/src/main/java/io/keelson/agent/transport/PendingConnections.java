package io.keelson.agent.transport;

import io.keelson.agent.linux.EpollLoop;
import io.keelson.engine.host.Loop;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Accepted connections that have not yet said who they are. Anyone can open one, so their number and age are
/// bounded.
final class PendingConnections implements TlsConnection.Owner {
    static final int MAX_CONNECTIONS = 256;

    private static final Logger LOG = LoggerFactory.getLogger(PendingConnections.class);
    static final Duration GREETING_TIME = Duration.ofSeconds(5);

    interface Admission {
        /// Takes over the connection, or throws.
        void admit(TlsConnection connection, ByteBuf greeting) throws ProtocolException;
    }

    private final EpollLoop loop;

    private final Tls tls;
    private final Admission admission;
    private final SequencedMap<TlsConnection, Loop.Timer> waiting = new LinkedHashMap<>();

    PendingConnections(EpollLoop loop, Tls tls, Admission admission) {
        this.loop = loop;
        this.tls = tls;
        this.admission = admission;
    }

    /// When full it drops the oldest, not the newest: idle connections then cannot keep a real peer out.
    void accept(Channel channel) {
        if (waiting.size() == MAX_CONNECTIONS) {
            closeOldest("too many connections are waiting");
        }
        var connection = new TlsConnection(loop, channel, tls.newEngine(false), this);
        waiting.put(connection, loop.after(GREETING_TIME, () -> connection.close("no greeting came in time")));
        connection.start();
    }

    void close() {
        while (!waiting.isEmpty()) {
            closeOldest("the agent is stopping, or has a new key");
        }
    }

    @Override
    public void received(TlsConnection connection, ByteBuf frame) throws ProtocolException {
        admission.admit(connection, frame);
        forget(connection);
    }

    @Override
    public void closed(TlsConnection connection, String reason) {
        LOG.debug("Dropped an incoming connection: {}", reason);
        forget(connection);
    }

    private void closeOldest(String reason) {
        waiting.sequencedKeySet().getFirst().close(reason);
    }

    private void forget(TlsConnection connection) {
        Loop.Timer deadline = waiting.remove(connection);
        if (deadline != null) {
            deadline.cancel();
        }
    }
}
