package io.keelson.cli.base;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/// What every verb extends. Its `@Command` gives a `header` of one line, a `description`, and examples as `footer`.
@Command(
        synopsisHeading = "%nUsage: ",
        descriptionHeading = "%n",
        parameterListHeading = "%nArguments:%n",
        optionListHeading = "%nOptions:%n",
        footerHeading = "%nExamples:%n",
        abbreviateSynopsis = true,
        sortOptions = false)
public abstract class Verb implements Callable<Integer> {
    @Spec
    @Nullable
    CommandSpec spec;

    private @Nullable Cluster cluster;

    /// @throws VerbException to end with a message
    protected abstract Exit run() throws IOException, InterruptedException;

    @Override
    public final Integer call() throws IOException, InterruptedException {
        try {
            return run().code();
        } finally {
            disconnect();
        }
    }

    /// The JVM would wait 300 ms for the client's thread before it exits.
    private synchronized void disconnect() {
        if (cluster != null) {
            cluster.client().close();
            cluster = null;
        }
    }

    protected final CommandSpec spec() {
        return requireNonNull(spec);
    }

    /// Reads the kubeconfig on first use.
    protected final synchronized Cluster cluster() {
        if (cluster == null) {
            cluster = Cluster.connect(Flags.of(spec()));
        }
        return cluster;
    }

    protected final Terminal terminal() {
        // Java cannot ask about one stream alone, so the launcher does.
        String terminals = System.getProperty("keelson.terminals", "");
        return new Terminal(Flags.of(spec()).output, System.in, System.out, System.err, terminals);
    }

    protected final void note(String text) {
        terminal().note(text);
    }
}
