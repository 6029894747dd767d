package io.keelson.devtools.system;

import org.jspecify.annotations.Nullable;

/// Something went wrong that the message explains in full, so a person needs no stack trace.
public final class Failure extends RuntimeException {
    public Failure(String message) {
        super(message);
    }

    public Failure(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
