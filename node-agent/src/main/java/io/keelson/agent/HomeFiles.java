package io.keelson.agent;

import io.keelson.agent.disks.StartChecks;
import io.keelson.agent.transport.NodeKey;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The key and the peers, which the first data directory keeps. The agent runs on without that directory: it then
/// has a new key, which its StorageNode tells the others, and writes both files once it can.
final class HomeFiles {
    private static final Logger LOG = LoggerFactory.getLogger(HomeFiles.class);
    private static final String KEY = "node.key";
    private static final String PEERS = "peers";

    private volatile NodeKey key;
    private final PeerFile peers;
    private boolean failing;

    HomeFiles(Path home) throws IOException {
        CompletableFuture<Optional<NodeKey>> storedKey =
                StartChecks.briefly(() -> readKey(home.resolve(KEY)), Optional.empty());
        peers = StartChecks.briefly(() -> new PeerFile(home.resolve(PEERS)), new PeerFile())
                .join();
        key = storedKey.join().isPresent() ? storedKey.join().get() : NodeKey.create();
    }

    NodeKey key() {
        return key;
    }

    NodeKey renewKey() throws IOException {
        key = NodeKey.create();
        return key;
    }

    PeerFile peers() {
        return peers;
    }

    /// A file that cannot be written costs only a restart without an API server, so that is logged and no more.
    void keepIn(Path directory) {
        try {
            key.keepIn(directory.resolve(KEY));
            peers.keepIn(directory.resolve(PEERS));
            failing = false;
        } catch (IOException failure) {
            if (!failing) {
                LOG.warn("Cannot write the key or the peers to the first data directory: {}", failure.getMessage());
            }
            failing = true;
        }
    }

    private static Optional<NodeKey> readKey(Path file) {
        try {
            return NodeKey.load(file);
        } catch (IOException failure) {
            LOG.warn("Making a new key: {}", failure.getMessage());
            return Optional.empty();
        }
    }
}
