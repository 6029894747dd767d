package io.keelson.cli.base;

import picocli.CommandLine.Option;

/// A `@Mixin` for a verb that waits for its request to be carried out, unless it is given `--wait=false`.
public final class WaitFlag {
    @Option(
            names = "--wait",
            arity = "0..1",
            fallbackValue = "true",
            paramLabel = "true|false",
            description = "With false, only record the request.")
    boolean wait = true;

    public boolean isWanted() {
        return wait;
    }
}
