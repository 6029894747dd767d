package io.keelson.agent.trust;

import io.keelson.agent.disks.StartChecks;
import io.keelson.agent.transport.NodeKey;
import io.keelson.agent.transport.Peer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The key and the peers, which the first data directory keeps. The agent runs on without that directory: it then
/// has a new key, which its StorageNode tells the others, and writes both files once it can.
public final class HomeFiles {
    private static final Logger LOG = LoggerFactory.getLogger(HomeFiles.class);
    private static final String KEY = "node.key";
    private static final String PEERS = "peers";

    private volatile NodeKey key;
    private final PeerFile peers;
    private volatile Runnable onPeersFound = () -> {};
    private boolean peersRead;
    private boolean failing;

    public HomeFiles(Path home) {
        boolean answers = StartChecks.briefly(() -> fetch(home), false).join();
        Optional<NodeKey> stored = answers ? readKey(home.resolve(KEY)) : Optional.empty();
        key = stored.orElseGet(NodeKey::create);
        peers = answers ? new PeerFile(home.resolve(PEERS)) : new PeerFile();
        peersRead = !peers.peers().isEmpty();
    }

    public void onPeersFound(Runnable listener) {
        onPeersFound = listener;
    }

    public NodeKey key() {
        return key;
    }

    NodeKey renewKey() {
        key = NodeKey.create();
        return key;
    }

    /// Where a node was last known to listen.
    public @Nullable Peer lastKnown(String node) {
        return peers.peers().get(node);
    }

    PeerFile peers() {
        return peers;
    }

    /// A file that cannot be written costs only a restart without an API server, so that is logged and no more.
    /// A directory that came late keeps its peers, and its key for as long as that is the one which they know.
    public void keepIn(Path directory, boolean published) {
        if (!peersRead && Files.exists(directory.resolve(PEERS))) {
            peersRead = true;
            peers.absorb(new PeerFile(directory.resolve(PEERS)));
            onPeersFound.run();
        }
        try {
            if (published || Files.notExists(directory.resolve(KEY))) {
                key.keepIn(directory.resolve(KEY));
            }
            peers.keepIn(directory.resolve(PEERS));
            failing = false;
        } catch (IOException failure) {
            if (!failing) {
                LOG.warn("Cannot write the key or the peers to the first data directory: {}", failure.getMessage());
            }
            failing = true;
        }
    }

    /// Brings the files into the page cache, so that only the disk is timed, and not the code that parses them.
    private static boolean fetch(Path home) {
        for (String name : List.of(KEY, PEERS)) {
            try {
                var _ = Files.readAllBytes(home.resolve(name));
            } catch (IOException failure) {
                LOG.debug("Cannot read {}", name, failure);
            }
        }
        return true;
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
