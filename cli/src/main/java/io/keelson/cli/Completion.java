package io.keelson.cli;

import static java.util.Objects.requireNonNull;

import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Verb;
import java.io.IOException;
import java.io.InputStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "completion",
        header = "Print the script that makes a shell complete kubectl-keelson.",
        description =
                "kubectl keelson needs none: kubectl's own completion finds kubectl_complete-keelson on the PATH.",
        footer = {
            "  source <(kubectl keelson completion bash)",
            "  source <(kubectl keelson completion zsh)",
            "  kubectl keelson completion fish | source"
        })
public final class Completion extends Verb {
    enum Shell {
        bash,
        zsh,
        fish
    }

    @Parameters(paramLabel = "SHELL", description = "bash, zsh or fish.")
    Shell shell = Shell.bash;

    @Override
    protected Exit run() throws IOException {
        try (InputStream script = requireNonNull(Completion.class.getResourceAsStream("/completion." + shell))) {
            script.transferTo(System.out);
        }
        return Exit.OK;
    }
}
