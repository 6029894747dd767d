package io.keelson.agent.trust;

import io.keelson.agent.transport.NodeKey;
import io.keelson.agent.transport.Peer;
import io.keelson.agent.transport.TlsNetwork;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Which keys the network accepts, and which one it shows.
///
/// @param onChange has the home files written
public record Trust(Executor loop, TlsNetwork network, HomeFiles home, Runnable onChange) {
    private static final Logger LOG = LoggerFactory.getLogger(Trust.class);

    public synchronized void peerChanged(String name, Peer peer) {
        home.peers().put(name, peer);
        publish();
    }

    /// An agent that still runs when its StorageNode is deleted goes on with a new key, as a reinstalled one would.
    /// Returns the fingerprint of the key that it has then.
    public synchronized String revoke(List<String> fingerprints) {
        home.peers().revoke(fingerprints);
        publish();
        if (home.peers().isRevoked(home.key().fingerprint())) {
            NodeKey next = home.renewKey();
            LOG.warn("This node's StorageNode was deleted and its key revoked. Its new key is {}", next.fingerprint());
            onChange.run();
            loop.execute(() -> network.rekey(next));
        }
        return home.key().fingerprint();
    }

    public synchronized void publish() {
        Map<String, Peer> trusted = home.peers().trusted();
        loop.execute(() -> network.directory(trusted));
        onChange.run();
    }
}
