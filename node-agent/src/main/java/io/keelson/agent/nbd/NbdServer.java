package io.keelson.agent.nbd;

import io.keelson.agent.linux.EpollLoop;
import io.keelson.engine.client.BlockDevice;
import java.io.IOException;
import java.nio.file.Path;

/// An agent's NBD exports, which share one budget of memory.
public record NbdServer(EpollLoop loop, Budget budget) {
    public NbdServer(EpollLoop loop) {
        this(loop, new Budget(loop));
    }

    /// Listens at `socket`, whose directory must exist. Called on the loop.
    public NbdExport serve(Path socket, BlockDevice device) throws IOException {
        return new NbdExport(loop, budget, socket.toAbsolutePath(), device);
    }
}
