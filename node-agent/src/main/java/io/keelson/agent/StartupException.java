package io.keelson.agent;

import java.io.IOException;

/// A reason not to start that the user can act on. It is shown without a stack trace.
final class StartupException extends IOException {
    StartupException(String message) {
        super(message);
    }
}
