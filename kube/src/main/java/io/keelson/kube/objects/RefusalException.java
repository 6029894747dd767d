package io.keelson.kube.objects;

import static java.util.Objects.requireNonNull;

/// What a person asked for cannot be done. The message names the fix.
public final class RefusalException extends Exception {
    public RefusalException(String message) {
        super(message);
    }

    public String explanation() {
        return requireNonNull(getMessage());
    }
}
