package io.keelson.operator.claims;

import static java.util.Objects.requireNonNull;

/// What a person asked for cannot be done. The message names the fix.
final class RefusalException extends Exception {
    RefusalException(String message) {
        super(message);
    }

    String explanation() {
        return requireNonNull(getMessage());
    }
}
