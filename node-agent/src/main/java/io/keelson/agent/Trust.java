package io.keelson.agent;

import io.keelson.agent.transport.NodeKey;
import io.keelson.agent.transport.Peer;
import io.keelson.agent.transport.TlsNetwork;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Which keys the network accepts, and which one it shows.
final class Trust {
    private static final Logger LOG = LoggerFactory.getLogger(Trust.class);

    private final Executor loop;
    private final TlsNetwork network;
    private final PeerFile peers;
    private final HomeFiles home;
    private final Runnable onChange;

    /// @param onChange has the home files written
    Trust(Executor loop, TlsNetwork network, HomeFiles home, Runnable onChange) {
        this.loop = loop;
        this.network = network;
        this.peers = home.peers();
        this.home = home;
        this.onChange = onChange;
    }

    synchronized void peerChanged(String name, Peer peer) {
        peers.put(name, peer);
        publish();
    }

    /// An agent that still runs when its StorageNode is deleted goes on with a new key, as a reinstalled one would.
    /// Returns the fingerprint of the key that it has then.
    synchronized String revoke(List<String> fingerprints) {
        peers.revoke(fingerprints);
        publish();
        if (peers.isRevoked(home.key().fingerprint())) {
            NodeKey next;
            try {
                next = home.renewKey();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
            LOG.warn("This node's StorageNode was deleted and its key revoked. Its new key is {}", next.fingerprint());
            onChange.run();
            loop.execute(() -> network.rekey(next));
        }
        return home.key().fingerprint();
    }

    synchronized void publish() {
        Map<String, Peer> trusted = peers.trusted();
        loop.execute(() -> network.directory(trusted));
        onChange.run();
    }
}
