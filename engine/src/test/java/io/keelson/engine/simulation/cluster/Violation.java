package io.keelson.engine.simulation.cluster;

/// A promise was broken.
public final class Violation extends AssertionError {
    public Violation(String message) {
        super(message);
    }

    @SuppressWarnings("AnnotateFormatMethod") // Its annotations are not on the class path.
    public static void unless(boolean kept, String format, Object... arguments) {
        if (!kept) {
            throw new Violation(format.formatted(arguments));
        }
    }
}
