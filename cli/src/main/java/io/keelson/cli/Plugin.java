package io.keelson.cli;

import static java.util.Objects.requireNonNullElse;

import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Explanations;
import io.keelson.cli.base.Flags;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Mixin;

/// The entry point, and the list of verbs.
@Command(
        name = "kubectl keelson",
        description = "Shows whether your data is safe, and looks after Keelson's volumes and nodes.",
        synopsisSubcommandLabel = "VERB",
        commandListHeading = "%nVerbs:%n",
        optionListHeading = "%nOptions:%n",
        abbreviateSynopsis = true,
        sortOptions = false,
        versionProvider = Plugin.Version.class,
        footer = {"", "kubectl keelson VERB --help shows examples. A VOLUME is a name, or its claim as pvc/NAME."})
public final class Plugin {
    private static final List<Class<?>> VERBS = List.of(
            // Looking.

            // Moving replicas.

            // Moving data in and out.

            // After a loss.

            // Asking for help.
            );

    @Mixin(name = Flags.NAME)
    Flags flags = new Flags();

    @CommandLine.Option(names = "--version", versionHelp = true, description = "Show the plugin's version.")
    boolean version;

    public static void main(String[] arguments) {
        System.exit(commandLine().execute(arguments));
    }

    static CommandLine commandLine() {
        var commandLine = new CommandLine(new Plugin());
        VERBS.forEach(commandLine::addSubcommand);
        Exit.describeIn(commandLine.getCommandSpec().usageMessage());
        return commandLine
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setOverwrittenOptionsAllowed(true)
                .setUsageHelpWidth(100)
                .setParameterExceptionHandler(Explanations::misuse)
                .setExecutionExceptionHandler(Explanations::failure);
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "kubectl keelson " + requireNonNullElse(Plugin.class.getPackage().getImplementationVersion(), "unknown")
            };
        }
    }
}
