package io.keelson.cli.base;

import org.jspecify.annotations.Nullable;

/// Ends a verb with an exit code, and a message that names the cause and the next step.
public final class VerbException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Exit exit;

    public VerbException(Exit exit, String message) {
        this(exit, message, null);
    }

    public VerbException(Exit exit, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.exit = exit;
    }

    public static VerbException failed(String message) {
        return new VerbException(Exit.FAILED, message);
    }

    public static VerbException usage(String message) {
        return new VerbException(Exit.USAGE, message);
    }

    public static VerbException notFound(String message) {
        return new VerbException(Exit.NOT_FOUND, message);
    }

    public static VerbException refused(String message) {
        return new VerbException(Exit.REFUSED, message);
    }

    public Exit exit() {
        return exit;
    }
}
