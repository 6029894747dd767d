package io.keelson.agent.simulation.cluster;

/// A promise was broken.
public final class Violation extends AssertionError {
    public Violation(String message) {
        super(message);
    }

    public static void unless(boolean kept, String format, Object... arguments) {
        if (!kept) {
            throw new Violation(format.formatted(arguments));
        }
    }
}
