package io.keelson.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.PluginFolder;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/// Calls `kubectl keelson` as a user's script would: after sourcing the cluster's `env`, and with no terminal.
public record Plugin(LocalCluster cluster) {
    public static final int FAILED = 1;
    public static final int USAGE = 2;
    public static final int NOT_FOUND = 3;
    public static final int REFUSED = 4;
    public static final int TIMED_OUT = 5;
    public static final int NO_ACCESS = 6;

    public record Outcome(int status, String output, String error) {
        /// Also checks that no stack trace was printed.
        public Outcome expect(int expected) {
            assertThat(status)
                    .as("the exit code, after:%n%s%n%s", output, error)
                    .isEqualTo(expected);
            assertThat(error).doesNotContain("\tat ");
            return this;
        }

        public Resource json() {
            return new Resource(Folders.unchecked(() -> new ObjectMapper().readTree(output)));
        }
    }

    /// Expects success, and returns standard output.
    public String run(Object... arguments) {
        return attempt(arguments).expect(0).output();
    }

    /// Expects this exit code, and returns standard error.
    public String fail(int status, Object... arguments) {
        return attempt(arguments).expect(status).error();
    }

    public Outcome attempt(Object... arguments) {
        return shell("kubectl keelson \"$@\"", arguments);
    }

    public CompletableFuture<Outcome> inBackground(Object... arguments) {
        return CompletableFuture.supplyAsync(() -> attempt(arguments), Thread::startVirtualThread);
    }

    /// Runs on a pseudo-terminal, on which this line is typed. All that it showed is the output.
    public Outcome onTerminal(String typed, Object... arguments) {
        String words = Arrays.stream(arguments).map(Home::quote).collect(Collectors.joining(" "));
        return shell("echo \"$1\" | SHELL=/bin/sh script -qec \"kubectl keelson $2\" /dev/null", typed, words);
    }

    /// The trial run pays for itself after a few calls.
    private void prepare() {
        synchronized (Plugin.class) {
            var folder = new PluginFolder(cluster.home());
            if (!folder.isTrained()
                    && cluster.daemon(Home.API_SERVER).isRunning()
                    && cluster.api().servesKeelson()) {
                folder.train(List.of());
            }
        }
    }

    /// For pipes and redirections: `shell("kubectl keelson export $1 - | cmp - \"$2\"", volume, file)`.
    public Outcome shell(String script, Object... arguments) {
        prepare();
        Path error = Folders.unchecked(() -> Files.createTempFile("keelson-error", null));
        try {
            Command.Result result = Command.of(
                            "bash",
                            "-c",
                            "set -o pipefail; . \"$0\"; exec 2>\"$1\"; shift; " + script,
                            cluster.home().environmentFile(),
                            error)
                    .with(arguments)
                    .attempt();
            return new Outcome(
                    result.status(), result.output(), Folders.read(error).orElse(""));
        } finally {
            Folders.delete(error);
        }
    }
}
