package io.keelson.agent.device;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;

/// Runs the node's tools. No argument is ever read as a shell's command.
public final class Programs {
    private Programs() {}

    /// @param output both streams
    public record Result(String program, int status, String output) {
        public IOException failure() {
            return new IOException("%s ended with status %d: %s".formatted(program, status, output));
        }
    }

    /// Returns the output of a program that succeeds.
    public static String run(String... command) throws IOException {
        Result result = attempt(command);
        if (result.status() != 0) {
            throw result.failure();
        }
        return result.output();
    }

    public static Result attempt(String... command) throws IOException {
        Process process = start(command);
        process.getOutputStream().close();
        try (var output = process.getInputStream()) {
            String text = new String(output.readAllBytes(), UTF_8).strip();
            return new Result(command[0], process.onExit().join().exitValue(), text);
        }
    }

    public static Process start(String... command) throws IOException {
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("LC_ALL", "C");
        return builder.start();
    }
}
