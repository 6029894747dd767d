package io.keelson.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Explanations;
import io.keelson.cli.base.Flags;
import io.keelson.cli.base.WarmUp;
import io.keelson.cli.doctor.Doctor;
import io.keelson.cli.doctor.Report;
import io.keelson.cli.recover.Recover;
import io.keelson.cli.recover.ReleaseVerb;
import io.keelson.cli.recover.Salvage;
import io.keelson.cli.replicas.Evacuate;
import io.keelson.cli.replicas.Promote;
import io.keelson.cli.replicas.Replace;
import io.keelson.cli.status.Status;
import io.keelson.cli.status.Verify;
import io.keelson.cli.transfer.Export;
import io.keelson.cli.transfer.Import;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/// The entry point, and the list of verbs.
@Command(
        name = "kubectl keelson",
        description = "Shows whether your data is safe, and looks after Keelson's volumes and nodes.",
        synopsisSubcommandLabel = "VERB",
        commandListHeading = "%nVerbs:%n",
        optionListHeading = "%nOptions:%n",
        abbreviateSynopsis = true,
        sortOptions = false,
        footer = {
            "",
            "kubectl keelson VERB --help shows examples. A VOLUME is a name, or its claim as pvc/NAME.",
            "Also as in kubectl: --cluster, --user, --server, --token, --as, --as-group,",
            "--certificate-authority, --client-certificate, --client-key and --insecure-skip-tls-verify."
        })
public final class Plugin implements Runnable {
    private static final List<Class<?>> VERBS = List.of(
            // Looking.
            Status.class,
            Verify.class,

            // Moving replicas.
            Promote.class,
            Replace.class,
            Evacuate.class,

            // Moving data in and out.
            Import.class,
            Export.class,

            // After a loss.
            Salvage.class,
            Recover.class,
            ReleaseVerb.class,

            // Asking for help.
            Doctor.class,
            Report.class,
            Completion.class,
            Candidates.class);

    @Mixin(name = Flags.NAME)
    Flags flags = new Flags();

    @Option(names = "--version", versionHelp = true, description = "Show the plugin's version.")
    boolean version;

    public static void main(String[] arguments) {
        WarmUp.start();
        System.exit(execute(List.of(arguments)));
    }

    static int execute(List<String> arguments) {
        var words = new ArrayList<>(arguments);
        String first = words.isEmpty() ? "" : words.getFirst();
        if (first.equals(Candidates.NAME)) {
            words.add(1, "--");
            first = "";
        } else if (first.equals("version") || first.equals("help")) {
            words.add("--" + words.removeFirst());
        }
        return commandLine(first).execute(words.toArray(String[]::new));
    }

    @Override
    public void run() {
        commandLine("").usage(System.out);
    }

    /// Describing a verb to picocli takes time, so a line that starts with one gets that one alone.
    static CommandLine commandLine(String firstWord) {
        var commandLine = new CommandLine(new Plugin());
        List<Class<?>> named = VERBS.stream()
                .filter(verb ->
                        requireNonNull(verb.getAnnotation(Command.class)).name().equals(firstWord))
                .toList();
        (named.isEmpty() ? VERBS : named).forEach(commandLine::addSubcommand);
        String release = requireNonNullElse(Plugin.class.getPackage().getImplementationVersion(), "unknown");
        commandLine.getCommandSpec().version("kubectl keelson " + release);
        Exit.describeIn(commandLine.getCommandSpec().usageMessage());
        return commandLine
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setOverwrittenOptionsAllowed(true)
                .setUsageHelpWidth(100)
                .setParameterExceptionHandler(Explanations::misuse)
                .setExecutionExceptionHandler(Explanations::failure);
    }
}
