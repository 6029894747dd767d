package io.keelson.cli.base;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Config;
import io.fabric8.kubernetes.api.model.Context;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedCluster;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.keelson.kube.Api;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Picks the cluster and the user from the files, of which the first to define a name wins. Left to itself, Fabric8
/// would answer a name that is missing with another context or a default server.
record KubeconfigFiles(List<Config> files) {
    static KubeconfigFiles read(@Nullable String explicit) {
        if (explicit != null && !Files.exists(Path.of(explicit))) {
            throw unusable("The kubeconfig " + explicit + " does not exist. Check the path.");
        }
        String listed = System.getenv().getOrDefault("KUBECONFIG", "");
        String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
        Stream<String> paths = explicit != null
                ? Stream.of(explicit)
                : listed.isEmpty()
                        ? Stream.of(home + "/.kube/config")
                        : Arrays.stream(listed.split(File.pathSeparator));
        return new KubeconfigFiles(paths.map(File::new)
                .filter(file -> file.exists() && !(file.isFile() && file.length() == 0))
                .map(KubeconfigFiles::parse)
                .toList());
    }

    /// The parser's own message would quote the file, which may hold a key.
    private static Config parse(File file) {
        try {
            return KubeConfigUtils.parseConfig(file);
        } catch (RuntimeException failure) {
            throw unusable("The kubeconfig " + file + " cannot be read. Check it with kubectl config view.");
        }
    }

    boolean isEmpty() {
        return files.isEmpty();
    }

    io.fabric8.kubernetes.client.Config select(Flags flags) {
        Optional<String> current = files.stream()
                .map(file -> requireNonNullElse(file.getCurrentContext(), ""))
                .filter(name -> !name.isEmpty())
                .findFirst();
        Context base = named(
                        "context", given(flags.context).or(() -> current), Config::getContexts, NamedContext::getName)
                .map(NamedContext::getContext)
                .orElseGet(Context::new);
        Optional<NamedCluster> cluster = named(
                "cluster",
                given(flags.cluster).or(() -> given(base.getCluster())),
                Config::getClusters,
                NamedCluster::getName);
        Optional<NamedAuthInfo> user = named(
                "user", given(flags.user).or(() -> given(base.getUser())), Config::getUsers, NamedAuthInfo::getName);
        if (flags.server == null
                && cluster.map(NamedCluster::getCluster)
                        .map(known -> known.getServer())
                        .isEmpty()) {
            throw unusable("No cluster is configured. Set KUBECONFIG, or give --kubeconfig or --context.");
        }
        var chosen = new Context();
        chosen.setNamespace(base.getNamespace());
        cluster.ifPresent(known -> chosen.setCluster(known.getName()));
        user.ifPresent(known -> chosen.setUser(known.getName()));
        Optional<Login> login = user.flatMap(Login::takeFrom);
        io.fabric8.kubernetes.client.Config config = merge(chosen);
        login.filter(_ -> flags.token == null).ifPresent(known -> known.applyTo(config));
        return config;
    }

    /// The context is from no file, so Fabric8 does not read one again and take another user's token from it.
    private io.fabric8.kubernetes.client.Config merge(Context chosen) {
        var context = new NamedContext(chosen, UUID.randomUUID().toString());
        var first = new Config();
        first.setContexts(List.of(context));
        var config = io.fabric8.kubernetes.client.Config.empty();
        io.fabric8.kubernetes.client.Config.configFromSysPropsOrEnvVars(config);
        try {
            KubeConfigUtils.merge(
                    config,
                    context.getName(),
                    Stream.concat(Stream.of(first), files.stream()).toArray(Config[]::new));
        } catch (KubernetesClientException failure) {
            throw unusable("The kubeconfig cannot be used: " + Api.describe(failure));
        }
        config.setContexts(all(Config::getContexts));
        return config;
    }

    private <T> Optional<T> named(
            String kind, Optional<String> wanted, Function<Config, List<T>> entries, Function<T, String> nameOf) {
        List<T> known = all(entries);
        return wanted.map(name -> known.stream()
                .filter(entry -> name.equals(nameOf.apply(entry)))
                .findFirst()
                .orElseThrow(() -> unusable("The kubeconfig has no %s \"%s\". %s"
                        .formatted(
                                kind,
                                name,
                                Suggestions.question(
                                                name, known.stream().map(nameOf).toList())
                                        .orElse("kubectl config get-%ss lists them.".formatted(kind))))));
    }

    private <T> List<T> all(Function<Config, List<T>> entries) {
        return files.stream()
                .flatMap(file -> Stream.ofNullable(entries.apply(file)))
                .flatMap(List::stream)
                .toList();
    }

    private static Optional<String> given(@Nullable String name) {
        return Optional.ofNullable(name).filter(text -> !text.isEmpty());
    }

    private static VerbException unusable(String message) {
        return new VerbException(Exit.NO_ACCESS, message);
    }
}
