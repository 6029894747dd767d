package io.keelson.cli.base;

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
            throw Exit.NO_ACCESS.because("The kubeconfig " + explicit + " does not exist. Check the path.");
        }
        String listed = System.getenv().getOrDefault("KUBECONFIG", "");
        String usual = System.getenv().getOrDefault("HOME", System.getProperty("user.home")) + "/.kube/config";
        Stream<String> implicit = listed.isEmpty() ? Stream.of(usual) : Stream.of(listed.split(File.pathSeparator));
        Stream<String> paths = explicit == null ? implicit : Stream.of(explicit);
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
            throw Exit.NO_ACCESS.because(
                    "The kubeconfig " + file + " cannot be read. Check it with kubectl config view.");
        }
    }

    io.fabric8.kubernetes.client.Config select(Flags flags) {
        Context base = given(flags.context)
                .or(() -> files.stream()
                        .flatMap(file -> given(file.getCurrentContext()).stream())
                        .findFirst())
                .map(name -> named("context", name, Config::getContexts, NamedContext::getName))
                .map(NamedContext::getContext)
                .orElseGet(Context::new);
        Optional<NamedCluster> cluster = given(flags.cluster)
                .or(() -> given(base.getCluster()))
                .map(name -> named("cluster", name, Config::getClusters, NamedCluster::getName));
        Optional<NamedAuthInfo> user = given(flags.user)
                .or(() -> given(base.getUser()))
                .map(name -> named("user", name, Config::getUsers, NamedAuthInfo::getName));
        Optional<String> server = cluster.map(NamedCluster::getCluster).map(known -> known.getServer());
        if (flags.server == null && server.isEmpty()) {
            throw Exit.NO_ACCESS.because(
                    "No cluster is configured. Set KUBECONFIG, or give --kubeconfig or --context.");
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
        Config[] sources = Stream.concat(Stream.of(first), files.stream()).toArray(Config[]::new);
        try {
            KubeConfigUtils.merge(config, context.getName(), sources);
        } catch (KubernetesClientException failure) {
            throw Exit.NO_ACCESS.because("The kubeconfig cannot be used: " + Api.describe(failure));
        }
        config.setContexts(all(Config::getContexts));
        return config;
    }

    private <T> T named(String kind, String name, Function<Config, List<T>> entries, Function<T, String> nameOf) {
        List<T> known = all(entries);
        List<String> names = known.stream().map(nameOf).toList();
        if (!names.contains(name)) {
            String hint =
                    Suggestions.question(name, names).orElse("kubectl config get-%ss lists them.".formatted(kind));
            throw Exit.NO_ACCESS.because("The kubeconfig has no %s \"%s\". %s".formatted(kind, name, hint));
        }
        return known.get(names.indexOf(name));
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
}
