package io.keelson.agent.trust;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.transport.Peer;
import io.keelson.telemetry.AddressFlag;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HomeFilesTest {
    @TempDir
    Path root;

    @Test
    void peersAreRememberedAcrossARestart() throws IOException {
        Path file = root.resolve("peers");
        var peer = new Peer(new AddressFlag().convert("[::1]:7420"), "sha256:" + "a".repeat(64));
        var peers = new PeerFile();
        peers.put("node-2", peer);
        peers.keepIn(file);
        assertThat(new PeerFile(file).peers()).isEqualTo(Map.of("node-2", peer));
    }

    @Test
    void aFirstDirectoryThatComesLateKeepsItsPeersAndItsKeyUntilTheNewOneIsPublished() throws IOException {
        var peer = new Peer(new AddressFlag().convert("[::1]:7420"), "sha256:" + "a".repeat(64));
        var first = new HomeFiles(root);
        first.peers().put("node-2", peer);
        first.peers().revoke(List.of("sha256:b"));
        first.keepIn(root, false);
        var late = new HomeFiles(root.resolve("unmounted"));

        late.keepIn(root, false);
        var next = new HomeFiles(root);
        assertThat(next.key().fingerprint()).isEqualTo(first.key().fingerprint());
        assertThat(next.peers().peers()).isEqualTo(Map.of("node-2", peer));
        assertThat(next.peers().isRevoked("sha256:b")).isTrue();

        late.keepIn(root, true);
        assertThat(new HomeFiles(root).key().fingerprint()).isEqualTo(late.key().fingerprint());
    }

    @Test
    void aDamagedPeerFileDoesNotStopTheAgent() throws IOException {
        assertThat(new PeerFile(Files.writeString(root.resolve("peers"), "node-2 127.0")).peers())
                .isEmpty();
    }
}
