package io.keelson.cli.base;

import static java.util.Objects.requireNonNull;
import static picocli.CommandLine.ScopeType.INHERIT;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/// kubectl's own flags. They may come before or after the verb.
public final class Flags {
    public static final String NAME = "flags";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FORMAT",
            scope = INHERIT,
            order = 100,
            description = "table (the default), wide, json or yaml.")
    Terminal.Format output = Terminal.Format.TABLE;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAMESPACE",
            scope = INHERIT,
            order = 101,
            description = "The namespace of a claim. The default is the context's.")
    @Nullable
    String namespace;

    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            scope = INHERIT,
            order = 102,
            description = "The default is $KUBECONFIG, or ~/.kube/config.")
    @Nullable
    String kubeconfig;

    @Option(
            names = "--context",
            paramLabel = "CONTEXT",
            scope = INHERIT,
            order = 103,
            description = "The context to use.")
    @Nullable
    String context;

    @Option(
            names = "--request-timeout",
            paramLabel = "DURATION",
            scope = INHERIT,
            order = 104,
            converter = DurationText.class,
            description = "How long one request may take: 15s by default, 0 for no limit.")
    Duration requestTimeout = Duration.ofSeconds(15);

    /// Accepted out of habit: volumes have no namespace.
    @Option(
            names = {"-A", "--all-namespaces"},
            scope = INHERIT,
            hidden = true)
    boolean allNamespaces;

    @Option(names = "--cluster", scope = INHERIT, hidden = true)
    @Nullable
    String cluster;

    @Option(names = "--user", scope = INHERIT, hidden = true)
    @Nullable
    String user;

    @Option(
            names = {"-s", "--server"},
            scope = INHERIT,
            hidden = true)
    @Nullable
    String server;

    @Option(names = "--token", scope = INHERIT, hidden = true)
    @Nullable
    String token;

    @Option(names = "--certificate-authority", scope = INHERIT, hidden = true)
    @Nullable
    String certificateAuthority;

    @Option(names = "--client-certificate", scope = INHERIT, hidden = true)
    @Nullable
    String clientCertificate;

    @Option(names = "--client-key", scope = INHERIT, hidden = true)
    @Nullable
    String clientKey;

    @Option(names = "--insecure-skip-tls-verify", scope = INHERIT, hidden = true)
    boolean insecure;

    @Option(names = "--as", scope = INHERIT, hidden = true)
    @Nullable
    String asUser;

    @Option(names = "--as-group", scope = INHERIT, hidden = true)
    @Nullable
    List<String> asGroups;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = INHERIT,
            order = 105,
            description = "Show this help.")
    boolean help;

    static Flags of(CommandSpec verb) {
        return (Flags) requireNonNull(verb.root().mixins().get(NAME)).userObject();
    }
}
