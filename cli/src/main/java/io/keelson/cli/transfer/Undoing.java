package io.keelson.cli.transfer;

import io.keelson.cli.base.Explanations;
import io.keelson.cli.base.Terminal;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/// Clears up after a transfer, last step first, also on Ctrl-C. A step that fails hides no result: what it leaves
/// behind is harmless, and the operator or the next run removes it.
final class Undoing implements AutoCloseable {
    private final Deque<Closeable> steps = new ArrayDeque<>();
    private final Terminal terminal;

    private Undoing(Terminal terminal) {
        this.terminal = terminal;
    }

    static Undoing untilExit(Terminal terminal) {
        var undoing = new Undoing(terminal);
        Runtime.getRuntime().addShutdownHook(new Thread(undoing::close));
        return undoing;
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
