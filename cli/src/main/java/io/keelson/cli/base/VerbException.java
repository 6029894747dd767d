package io.keelson.cli.base;

import org.jspecify.annotations.Nullable;

/// Ends a verb with an exit code, and a message that names the cause and the next step.
public final class VerbException extends RuntimeException {
    private final Exit exit;

    public VerbException(Exit exit, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.exit = exit;
    }

    public Exit exit() {
        return exit;
    }
}
