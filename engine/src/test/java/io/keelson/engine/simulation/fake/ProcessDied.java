package io.keelson.engine.simulation.fake;

/// Unwinds the offloaded work of a process that has died under it. It is an error so that no shipped code handles it.
public final class ProcessDied extends Error {
    ProcessDied() {
        super("the process has died", null, false, false);
    }
}
