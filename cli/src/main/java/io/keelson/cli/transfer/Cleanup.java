package io.keelson.cli.transfer;

import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Explanations;
import io.keelson.cli.base.Terminal;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/// Clears up after a transfer, last step first, also on Ctrl-C. A step that fails hides no result: what it leaves
/// behind is harmless, and the operator or the next run removes it.
final class Cleanup implements AutoCloseable {
    private static final Duration SIGNAL_DELAY = Duration.ofMillis(300);

    private final Deque<Closeable> steps = new ArrayDeque<>();
    private final Terminal terminal;
    private volatile boolean exiting;

    Cleanup(Terminal terminal) {
        this.terminal = terminal;
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            exiting = true;
            close();
        }));
    }

    /// Ctrl-C also ends the writer of a pipe, and that end may be read before the signal is heard here.
    void requireNoSignal() throws InterruptedException {
        Thread.sleep(SIGNAL_DELAY);
        if (exiting) {
            throw Exit.FAILED.because("Interrupted. No volume was made.");
        }
    }

    synchronized void add(Closeable step) {
        steps.push(step);
    }

    @Override
    public synchronized void close() {
        while (!steps.isEmpty()) {
            try {
                steps.pop().close();
            } catch (IOException | RuntimeException failure) {
                terminal.note("Could not clear up: " + Explanations.of(failure).getMessage());
            }
        }
    }
}
