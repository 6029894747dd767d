package io.keelson.agent.fuzz;

import io.keelson.engine.fuzz.Target;

/// What Jazzer calls, by these names.
public final class JazzerEntry {
    private static Target target;

    private JazzerEntry() {}

    public static void fuzzerInitialize(String[] arguments) {
        target = Parser.valueOf(arguments[0]).open();
    }

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        Parser.checkWithinMemory(target, input);
    }

    public static void fuzzerTearDown() {
        target.close();
    }
}
