package io.keelson.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.agent.transport.Peer;
import io.keelson.telemetry.AddressFlag;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AgentFilesTest {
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

    @Test
    void aSocketIsPrivateAndAtTheSamePathAfterARestart() throws IOException {
        Path socket;
        try (var sockets = SocketDirectory.open(root, "node-1")) {
            socket = Files.createFile(sockets.socket("attachment"));
            assertThatThrownBy(() -> SocketDirectory.open(root, "node-1")).hasMessageContaining("Another agent");
            assertThat(socket).exists();
        }
        try (var sockets = SocketDirectory.open(root, "node-1")) {
            assertThat(sockets.socket("attachment"))
                    .isEqualTo(socket)
                    .as("left by the last run")
                    .doesNotExist();
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(sockets.path())))
                    .isEqualTo("rwx------");
        }
    }

    @Test
    void aSocketDirectoryThatIsTooDeepIsRefused() {
        assertThatThrownBy(() -> SocketDirectory.open(root.resolve("é".repeat(40)), "node-1"))
                .hasMessageContaining("bytes too long");
    }

    @ParameterizedTest
    @CsvSource({"Node_1, 127.0.0.1:0, no Kubernetes name", "node-1, 0.0.0.0:0, --advertise"})
    void flagsThatCannotWorkAreRefused(String node, String listen, String hint) {
        var agent = new Agent();
        agent.node = node;
        agent.listen = new AddressFlag().convert(listen);
        assertThatThrownBy(agent::check).hasMessageContaining(hint);
    }

    @ParameterizedTest
    @CsvSource({"off", "499ms", "11s"})
    void aSilenceFloorOutOfRangeIsRefused(String floor) {
        var agent = new Agent();
        agent.node = "node-1";
        agent.silenceFloor = Agent.parseInterval(floor);
        assertThatThrownBy(agent::check).hasMessageContaining("from 500ms");
    }
}
