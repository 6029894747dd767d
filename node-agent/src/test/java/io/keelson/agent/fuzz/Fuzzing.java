package io.keelson.agent.fuzz;

import io.keelson.engine.fuzz.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/// Runs Jazzer on each parser, in a process of its own. What it learns stays under `target/fuzz` for the next run.
@Command(name = "./dev soak fuzz", showDefaultValues = true, description = "Fuzz the parsers.")
public final class Fuzzing implements Callable<Integer> {
    private static final List<String> JAVA_OPTIONS = List.of(
            "-Xmx1g",
            "-XX:+UseSerialGC",
            "-XX:+EnableDynamicAgentLoading",
            "-XX:-OmitStackTraceInFastThrow",
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=off");
    private static final List<String> JAZZER_OPTIONS = List.of(
            "--target_class=" + JazzerEntry.class.getName(),
            "--instrumentation_includes=io.keelson.**",
            "--instrumentation_excludes=io.keelson.engine.simulation.**:io.keelson.engine.fuzz.**:io.keelson.agent.fuzz.**",
            // This hook looks for misuse of Unsafe, and itself throws on Netty's queues.
            "--disabled_hooks=com.code_intelligence.jazzer.sanitizers.UnsafeSanitizer",
            "--custom_hook_includes=io.keelson.**",
            "-max_len=20000",
            "-timeout=30",
            "-rss_limit_mb=0");

    @Parameters(paramLabel = "PARSER", description = "nbd, frames, framing, damage or forgery")
    List<Parser> parsers;

    @Option(names = "--seconds", paramLabel = "N", description = "For each parser.")
    int seconds = 120;

    @Option(names = "--keep", description = "Afterwards, write the corpus that the tests replay anew.")
    boolean keep;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off");
        System.exit(new CommandLine(new Fuzzing())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (seconds < 1) {
            System.err.println("--seconds must be at least 1.");
            return CommandLine.ExitCode.USAGE;
        }
        boolean passed = true;
        for (Parser parser : parsers == null ? List.of(Parser.values()) : parsers) {
            passed &= fuzz(parser);
        }
        return passed ? 0 : 1;
    }

    private boolean fuzz(Parser parser) throws IOException, InterruptedException {
        Path inputs = Files.createDirectories(directory(parser).resolve("inputs"));
        Path finding = directory(parser).resolve("finding");
        Path log = directory(parser).resolve("log");
        Files.deleteIfExists(finding);
        plant(parser, inputs);
        if (!jazzer(parser, log, "-max_total_time=" + seconds, "-exact_artifact_path=" + finding, inputs.toString())) {
            System.out.printf("%s: FAILED. See %s%n", parser.label(), log.toAbsolutePath());
            if (Files.exists(finding)) {
                System.out.printf(
                        "To replay it in CorpusTest, add this line, a space and a remark to node-agent/%s:%n%s%n",
                        new Corpus(parser).file(), Corpus.encode(Files.readAllBytes(finding)));
            }
            return false;
        }
        Files.readAllLines(log).stream()
                .filter(line -> line.contains("DONE"))
                .forEach(line -> System.out.println(parser.label() + ": passed. " + line));
        return !keep || keep(parser, inputs);
    }

    private static void plant(Parser parser, Path inputs) throws IOException {
        var known = new ArrayList<byte[]>();
        try (Target target = parser.open()) {
            known.addAll(target.seeds());
        }
        for (String line : new Corpus(parser).lines()) {
            known.add(Corpus.decode(line));
        }
        for (byte[] input : known) {
            Files.write(inputs.resolve("known" + Arrays.hashCode(input)), input);
        }
    }

    /// Keeps only the inputs that reach a branch which no shorter one does.
    private static boolean keep(Parser parser, Path inputs) throws IOException, InterruptedException {
        Path merged = Files.createTempDirectory(directory(parser), "merged");
        Path log = directory(parser).resolve("merge.log");
        if (!jazzer(parser, log, "-merge=1", "-use_counters=0", merged.toString(), inputs.toString())) {
            System.out.println("Could not choose the inputs to keep. See " + log.toAbsolutePath());
            return false;
        }
        var kept = new ArrayList<byte[]>();
        try (Stream<Path> files = Files.list(merged)) {
            for (Path file : files.toList()) {
                kept.add(Files.readAllBytes(file));
            }
        }
        new Corpus(parser).replaceWith(kept);
        return true;
    }

    private static boolean jazzer(Parser parser, Path log, String... arguments)
            throws IOException, InterruptedException {
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(JAVA_OPTIONS);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), "com.code_intelligence.jazzer.Jazzer"));
        command.addAll(JAZZER_OPTIONS);
        command.addAll(List.of("--target_args=" + parser.name(), "--reproducer_path=" + directory(parser)));
        command.add("-artifact_prefix=" + directory(parser) + "/");
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        return builder.start().waitFor() == 0;
    }

    private static Path directory(Parser parser) {
        return Path.of("target/fuzz", parser.label());
    }
}
