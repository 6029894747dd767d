package io.keelson.devtools.kubelets;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/// The cluster as a person reaches it, in one namespace.
public record Kubectl(Cluster cluster, String namespace) {
    /// Each look starts a process, so looking more often would slow down what is awaited.
    private static final Duration PAUSE = Duration.ofMillis(400);

    public Command command(Object... arguments) {
        return cluster.tool("kubectl").with("--namespace", namespace).with(arguments);
    }

    public String run(Object... arguments) {
        return command(arguments).run();
    }

    /// The option that makes kubectl wait as long as the cluster deserves.
    public String timeout() {
        return "--timeout=%ds".formatted(cluster.timeout().toSeconds());
    }

    public void apply(String manifest) {
        Path file = Folders.unchecked(() -> Files.writeString(Files.createTempFile("keelson", ".yaml"), manifest));
        try {
            run("apply", "--validate=strict", "--filename", file);
        } finally {
            Folders.delete(file);
        }
    }

    public Resource get(String kind, String name) {
        return Resource.parse(run("get", kind, name, "--output=json"));
    }

    public List<Resource> list(String kinds, String... options) {
        return Resource.parse(command("get", kinds, "--output=json")
                        .withAll(List.of(options))
                        .run())
                .items("/items");
    }

    public <T> T awaitOne(String what, Supplier<Optional<T>> source) {
        return Await.value(
                cluster.timeout(),
                what,
                () -> source.get().or(() -> {
                    Await.pause(PAUSE.multipliedBy(cluster.isEmulated() ? 5 : 1));
                    return Optional.empty();
                }));
    }

    public void await(String what, BooleanSupplier condition) {
        awaitOne(what, () -> Optional.of(condition.getAsBoolean()).filter(held -> held));
    }

    /// The ready pod of an app, on a node that the filter accepts.
    public Resource awaitReadyPod(String app, Predicate<String> onNode) {
        return awaitOne(
                "a ready pod of " + app,
                () -> list("pods", "--selector=app=" + app).stream()
                        .filter(pod -> pod.is("Ready") && !pod.has("/metadata/deletionTimestamp"))
                        .filter(pod -> onNode.test(nodeOf(pod)))
                        .findFirst());
    }

    public static String nodeOf(Resource pod) {
        return pod.text("/spec/nodeName");
    }

    public static String manifest(String name, Map<String, String> values) {
        String text = Folders.resource("/kubelets/" + name + ".yaml");
        for (Map.Entry<String, String> value : values.entrySet()) {
            text = text.replace(value.getKey(), value.getValue());
        }
        return text;
    }
}
