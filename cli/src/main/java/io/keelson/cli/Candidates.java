package io.keelson.cli;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.cli.base.Documents;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Terminal;
import io.keelson.cli.base.Verb;
import io.keelson.cli.base.VerbException;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParseResult;

/// Answers a shell in the form that kubectl expects: a candidate on each line, and last a colon and a directive.
@Command(name = Candidates.NAME, hidden = true)
public final class Candidates extends Verb {
    public static final String NAME = "__complete";

    private static final String FILES = ":0";
    private static final String NO_FILES = ":4";

    /// The last is the one to complete.
    @Parameters
    List<String> words = new ArrayList<>();

    @Override
    protected Exit run() {
        List<String> typed = words.isEmpty() ? List.of("") : List.copyOf(words);
        List<String> before = typed.subList(0, typed.size() - 1);
        String word = typed.getLast();
        ParseResult parsed = parse(before);
        CommandSpec verb = parsed.commandSpec();
        String flag = word.startsWith("--") ? word.substring(0, word.indexOf('=') + 1) : "";
        Optional<ArgSpec> awaited = awaited(parsed, flag.isEmpty() ? before : List.of(flag.replace("=", "")), word);
        String start = word.substring(flag.length());
        Stream<String> candidates = awaited.map(argument -> values(argument, start))
                .orElseGet(() -> word.startsWith("-") ? options(verb) : verbs(verb));
        candidates.filter(candidate -> candidate.startsWith(start)).sorted().forEach(System.out::println);
        boolean file = awaited.isPresent() && awaited.get().paramLabel().contains("FILE");
        System.out.println(file ? FILES : NO_FILES);
        return Exit.OK;
    }

    /// This also sets the flags that say which cluster to ask.
    private ParseResult parse(List<String> before) {
        CommandSpec root = spec().root();
        root.parser().collectErrors(true);
        root.subcommands()
                .values()
                .forEach(verb -> verb.getCommandSpec().parser().collectErrors(true));
        ParseResult parsed = root.commandLine().parseArgs(before.toArray(String[]::new));
        return parsed.hasSubcommand() ? parsed.subcommand() : parsed;
    }

    private static Optional<ArgSpec> awaited(ParseResult parsed, List<String> before, String word) {
        CommandSpec verb = parsed.commandSpec();
        OptionSpec option = before.isEmpty() ? null : verb.optionsMap().get(before.getLast());
        if (option != null && option.arity().min() > 0) {
            return Optional.of(option);
        } else if (word.startsWith("-")) {
            return Optional.empty();
        }
        int index = parsed.matchedPositionals().size();
        return verb.positionalParameters().stream()
                .filter(parameter -> parameter.index().contains(index))
                .map(ArgSpec.class::cast)
                .findFirst();
    }

    private static Stream<String> options(CommandSpec verb) {
        return verb.options().stream().filter(option -> !option.hidden()).map(OptionSpec::longestName);
    }

    private static Stream<String> verbs(CommandSpec parent) {
        return parent.subcommands().entrySet().stream()
                .filter(verb -> !verb.getValue().getCommandSpec().usageMessage().hidden())
                .map(Map.Entry::getKey);
    }

    private Stream<String> values(ArgSpec argument, String start) {
        if (argument.type().isEnum()) {
            return Arrays.stream(argument.type().getEnumConstants())
                    .map(constant -> constant.toString().toLowerCase(Locale.ROOT));
        }
        try {
            return switch (argument.paramLabel()) {
                case "VOLUME" ->
                    start.startsWith("pvc/")
                            ? names("/api/v1/namespaces/" + cluster().namespace() + "/persistentvolumeclaims")
                                    .map(claim -> "pvc/" + claim)
                            : names(Volume.class);
                case "REPLICA" -> names(Replica.class);
                case "NODE" -> names(StorageNode.class);
                case "NAMESPACE" -> names("/api/v1/namespaces");
                case "CONTEXT" ->
                    cluster().client().getConfiguration().getContexts().stream()
                            .map(NamedContext::getName)
                            .map(Terminal::printable);
                default -> Stream.of();
            };
        } catch (VerbException | KubernetesClientException _) {
            // A message would land in the middle of what the user is typing.
            return Stream.of();
        }
    }

    private Stream<String> names(Class<? extends HasMetadata> kind) {
        return names("/apis/" + HasMetadata.getApiVersion(kind) + "/" + HasMetadata.getPlural(kind));
    }

    private Stream<String> names(String path) {
        return cluster().items(path).stream().map(Documents::nameOf);
    }
}
