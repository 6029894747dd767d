package io.keelson.agent.linux;

import java.io.IOException;

/// A `Runnable` that may fail.
public interface Work {
    void run() throws IOException;
}
