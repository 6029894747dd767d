package io.keelson.agent;

import io.keelson.agent.transport.Peer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The last known address and key of every node, this one too, so that an agent that restarts while the API server is
/// away finds its peers and is found by them (A7). One line for each: name, IP address, port and fingerprint.
final class PeerFile {
    private static final Logger LOG = LoggerFactory.getLogger(PeerFile.class);

    private final Path file;
    private final Map<String, Peer> peers = new TreeMap<>();

    PeerFile(Path file) {
        this.file = file;
        try {
            Files.readAllLines(file).forEach(this::parse);
        } catch (NoSuchFileException _) {
            LOG.debug("No peers are known yet");
        } catch (IOException | IllegalArgumentException failure) {
            LOG.warn("Cannot read {}; the peers will come from the API server: {}", file, failure.getMessage());
        }
    }

    private void parse(String line) {
        String[] words = line.split(" ", -1);
        if (words.length != 4) {
            throw new IllegalArgumentException("a line has " + words.length + " words, not 4");
        }
        peers.put(
                words[0],
                new Peer(new InetSocketAddress(InetAddress.ofLiteral(words[1]), Integer.parseInt(words[2])), words[3]));
    }

    synchronized Map<String, Peer> peers() {
        return Map.copyOf(peers);
    }

    /// A file that cannot be written costs only the restart without an API server, so that is logged and no more.
    synchronized void put(String node, Peer peer) {
        if (peer.equals(peers.put(node, peer))) {
            return;
        }
        var text = new StringBuilder();
        peers.forEach((name, known) -> text.append(String.join(
                        " ",
                        name,
                        known.address().getAddress().getHostAddress(),
                        Integer.toString(known.address().getPort()),
                        known.fingerprint()))
                .append('\n'));
        try {
            SmallFiles.replace(file, text.toString());
        } catch (IOException failure) {
            LOG.warn("Cannot write {}: {}", file, failure.getMessage());
        }
    }
}
