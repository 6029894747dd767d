package io.keelson.agent.trust;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.keelson.agent.disks.SmallFiles;
import io.keelson.agent.transport.Peer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The last known address and key of every node, this one too, so that an agent that restarts while the API server is
/// away finds its peers and is found by them (A7). One line for each: name, IP address, port and fingerprint.
/// A revoked key has a line of its own, and stays revoked whatever a restored API server says.
final class PeerFile {
    private static final Logger LOG = LoggerFactory.getLogger(PeerFile.class);
    private static final String REVOKED = "revoked: ";
    private static final int MAX_REVOKED = 4096;

    private final Map<String, Peer> peers = new TreeMap<>();
    private final SequencedSet<String> revoked = new LinkedHashSet<>();

    /// Knows no peer.
    PeerFile() {}

    PeerFile(Path file) {
        try {
            Files.readAllLines(file).forEach(this::parse);
        } catch (NoSuchFileException _) {
            LOG.debug("No peers are known yet");
        } catch (IOException | IllegalArgumentException failure) {
            LOG.warn("Cannot read {}; the peers will come from the API server: {}", file, failure.getMessage());
        }
    }

    private void parse(String line) {
        if (line.startsWith(REVOKED)) {
            revoked.add(line.substring(REVOKED.length()));
            return;
        }
        String[] words = line.split(" ", -1);
        if (words.length != 4) {
            throw new IllegalArgumentException("a line has " + words.length + " words, not 4");
        }
        var address = new InetSocketAddress(InetAddress.ofLiteral(words[1]), Integer.parseInt(words[2]));
        peers.put(words[0], new Peer(address, words[3]));
    }

    synchronized Map<String, Peer> peers() {
        return Map.copyOf(peers);
    }

    synchronized Map<String, Peer> trusted() {
        var trusted = new TreeMap<>(peers);
        trusted.values().removeIf(peer -> isRevoked(peer.fingerprint()));
        return trusted;
    }

    synchronized boolean isRevoked(String fingerprint) {
        return revoked.contains(fingerprint);
    }

    synchronized void put(String node, Peer peer) {
        if (isRevoked(peer.fingerprint())) {
            LOG.atWarn()
                    .addKeyValue("peer", node)
                    .log("The peer has a revoked key. If its agent does not replace that, delete its StorageNode.");
        }
        peers.put(node, peer);
    }

    /// Adds what an earlier run knew. What this one has learned is later.
    synchronized void absorb(PeerFile earlier) {
        earlier.peers.forEach(peers::putIfAbsent);
        revoke(List.copyOf(earlier.revoked));
    }

    synchronized void revoke(List<String> fingerprints) {
        revoked.addAll(fingerprints);
        while (revoked.size() > MAX_REVOKED) {
            String forgotten = revoked.removeFirst();
            peers.values().removeIf(peer -> peer.fingerprint().equals(forgotten));
        }
    }

    /// Writes the file unless it is up to date. It holds no lock meanwhile, since the disk may hang.
    void keepIn(Path file) throws IOException {
        byte[] text = text().getBytes(UTF_8);
        if (Files.notExists(file) || !Arrays.equals(text, Files.readAllBytes(file))) {
            SmallFiles.replace(file, new String(text, UTF_8));
        }
    }

    private synchronized String text() {
        var text = new StringBuilder();
        peers.forEach((name, peer) -> {
            String host = peer.address().getAddress().getHostAddress();
            text.append(name + " " + host + " " + peer.address().getPort() + " " + peer.fingerprint() + "\n");
        });
        revoked.forEach(fingerprint -> text.append(REVOKED).append(fingerprint).append('\n'));
        return text.toString();
    }
}
