package io.keelson.devtools.system;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/// A program with its arguments. No shell ever sees them.
public record Command(List<String> words, Map<String, String> environment) {
    private static final Duration LIMIT = Duration.ofMinutes(30);

    /// @param output standard output and standard error together
    public record Result(int status, String output) {}

    public static Command of(Object... words) {
        return new Command(List.of(), Map.of()).with(words);
    }

    /// The file that a program's name stands for on the `PATH`.
    public static Path locate(String program) {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .map(directory -> Path.of(directory, program).toAbsolutePath())
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst()
                .orElseThrow(() -> new Failure(program + " is not on the PATH. Use ./dev, which installs it."));
    }

    public Command with(Object... more) {
        return withAll(Arrays.stream(more).map(Object::toString).toList());
    }

    public Command withAll(List<String> more) {
        return new Command(Stream.concat(words.stream(), more.stream()).toList(), environment);
    }

    public Command withVariable(String name, Object value) {
        var variables = new HashMap<>(environment);
        variables.put(name, value.toString());
        return new Command(words, variables);
    }

    /// Runs to the end and returns the output, or fails with it.
    public String run() {
        Result result = attempt();
        if (result.status() != 0) {
            throw new Failure("%s ended with status %d:%n%s".formatted(words, result.status(), result.output()));
        }
        return result.output();
    }

    public Result attempt() {
        Path output = Folders.unchecked(() -> Files.createTempFile("keelson-output", null));
        Process process = start(builder(), output);
        try {
            if (!process.waitFor(LIMIT)) {
                throw new Failure("%s did not end in %d minutes.".formatted(words, LIMIT.toMinutes()));
            }
            return new Result(process.exitValue(), Folders.read(output).orElse(""));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Failure("Interrupted while running " + words, e);
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            Folders.delete(output);
        }
    }

    ProcessBuilder builder() {
        var builder = new ProcessBuilder(words);
        builder.environment().putAll(environment);
        return builder;
    }

    static Process start(ProcessBuilder builder, Path output) {
        return Folders.unchecked(() -> builder.redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(output.toFile()))
                .start());
    }
}
