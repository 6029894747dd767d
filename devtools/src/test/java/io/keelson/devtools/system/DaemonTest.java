package io.keelson.devtools.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DaemonTest {
    @TempDir
    Path directory;

    @Test
    void aPidThatNowBelongsToAnotherProcessGetsNoSignal() {
        var ended = new Daemon(directory.resolve("ended"));
        ended.start(Command.of("sleep", 600));
        ended.kill();
        var stranger = new Daemon(directory.resolve("stranger"));
        stranger.start(Command.of("sleep", 600));
        try {
            Folders.write(
                    ended.directory().resolve("pid"),
                    Folders.read(stranger.directory().resolve("pid")).orElseThrow());

            assertThat(ended.isRunning()).isFalse();
            Daemon.stopTogether(List.of(ended));
            assertThat(stranger.isRunning()).isTrue();
        } finally {
            stranger.kill();
        }
    }

    @Test
    void waitingOnAProcessThatEndedFailsWithItsLog() {
        var daemon = new Daemon(directory);
        daemon.start(Command.of("echo", "last words"));

        assertThatThrownBy(() -> daemon.await("nothing", () -> false)).hasMessageContaining("last words");
    }
}
