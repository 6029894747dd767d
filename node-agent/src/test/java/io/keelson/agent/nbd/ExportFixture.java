package io.keelson.agent.nbd;

import io.keelson.agent.linux.RunningLoop;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/// A [MemoryDevice], served on a real socket.
@Timeout(120)
abstract class ExportFixture {
    static final int MIB = 1 << 20;

    @RegisterExtension
    final RunningLoop running = new RunningLoop();

    final MemoryDevice device = new MemoryDevice();
    final NbdServer server = new NbdServer(running.loop);

    @TempDir
    Path directory;

    Path socket;
    NbdExport export;

    @BeforeEach
    void serve() {
        socket = directory.resolve("a b&c.sock");
        export = running.call(() -> server.serve(socket, device));
    }

    @AfterEach
    void stop() {
        running.run(() -> {
            export.close();
            device.resume();
        });
    }
}
