package io.keelson.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.telemetry.AddressFlag;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AgentFilesTest {
    @TempDir
    Path root;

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
