package io.keelson.agent.device;

import java.io.IOException;

/// A `Runnable` that may fail.
public interface Work {
    void run() throws IOException;
}
