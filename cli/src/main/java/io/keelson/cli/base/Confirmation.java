package io.keelson.cli.base;

import picocli.CommandLine.Option;

/// A `@Mixin` for the verbs that can destroy data, and for no others.
public final class Confirmation {
    @Option(
            names = {"-y", "--yes"},
            description = "Do not ask. Without a terminal, nothing is changed unless this is given.")
    boolean yes;

    public boolean isWaived() {
        return yes;
    }

    /// Returns only if the user agrees.
    public void require(Terminal terminal, String question) {
        if (yes) {
            return;
        }
        String answer = terminal.ask(question + " [y/N] ")
                .orElseThrow(() -> Exit.REFUSED.because(
                        "This can lose data, and there is no terminal to ask on. Nothing was changed."
                                + " To go ahead, run it again with --yes."));
        if (!answer.equalsIgnoreCase("y") && !answer.equalsIgnoreCase("yes")) {
            throw Exit.REFUSED.because("Not confirmed. Nothing was changed.");
        }
    }
}
