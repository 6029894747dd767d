package io.keelson.devtools.bench.systems;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Probe;
import io.keelson.devtools.cluster.Api;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Failure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/// Many volumes, attached evenly to all nodes. One watch follows them, since polling would cost more than they do.
public final class Fleet implements AutoCloseable, ResourceEventHandler<GenericKubernetesResource> {
    private static final Duration TIMEOUT = Duration.ofMinutes(5);
    private static final int CLIENTS = 8;

    private final Api api;
    private final List<String> names;
    private final Map<String, Resource> volumes = new ConcurrentHashMap<>();
    private final SharedIndexInformer<GenericKubernetesResource> watch;

    public Fleet(Api api, int count) {
        this.api = api;
        names = IntStream.range(0, count).mapToObj(index -> "fleet-" + index).toList();
        watch = api.client()
                .genericKubernetesResources("keelson.io/v1alpha1", "Volume")
                .inform(this);
    }

    /// Returns when all are healthy.
    public void create() {
        forEach(
                names,
                CLIENTS,
                name -> api.create(Kind.VOLUME, name, BenchCluster.spec(Fio.VOLUME_BYTES, homeOf(name))));
        awaitHealthy();
    }

    public void awaitHealthy() {
        if (!Await.within(TIMEOUT, () -> unhealthy().findAny().isEmpty())) {
            throw new Failure("%d volumes are not healthy after %d minutes, such as %s"
                    .formatted(
                            unhealthy().count(),
                            TIMEOUT.toMinutes(),
                            unhealthy()
                                    .map(name -> name + ": " + volumes.get(name))
                                    .findFirst()
                                    .orElse("none")));
        }
    }

    public void writeToEach() {
        forEach(names, names.size(), name -> Probe.awaitWrite(awaitUri(name, _ -> true)));
    }

    /// Moves the clients of a dead node to the others, as its pods would move, and returns when every volume has
    /// taken a write.
    public void serveWithout(String dead) {
        List<String> survivors =
                Home.NODES.stream().filter(node -> !node.equals(dead)).toList();
        forEach(
                names.stream().filter(name -> homeOf(name).equals(dead)).toList(),
                CLIENTS,
                name -> api.change(
                        Kind.VOLUME,
                        name,
                        "{attachTo: %s}".formatted(survivors.get(names.indexOf(name) % survivors.size()))));
        forEach(names, names.size(), name -> Probe.awaitWrite(awaitUri(name, survivors::contains)));
    }

    @Override
    public void onAdd(GenericKubernetesResource volume) {
        volumes.put(
                volume.getMetadata().getName(),
                new Resource(api.client().getKubernetesSerialization().convertValue(volume, JsonNode.class)));
    }

    @Override
    public void onUpdate(GenericKubernetesResource old, GenericKubernetesResource volume) {
        onAdd(volume);
    }

    @Override
    public void onDelete(GenericKubernetesResource volume, boolean finalStateUnknown) {
        volumes.remove(volume.getMetadata().getName());
    }

    @Override
    public void close() {
        watch.close();
    }

    private String homeOf(String name) {
        return Home.NODES.get(names.indexOf(name) % Home.NODES.size());
    }

    private Stream<String> unhealthy() {
        return names.stream()
                .filter(name -> find(name).filter(Volume::isHealthy).isEmpty());
    }

    private String awaitUri(String name, Predicate<String> onNode) {
        return Await.value(
                name + " to be attached",
                () -> find(name)
                        .filter(volume -> volume.has("/status/attachment/uri")
                                && onNode.test(volume.text("/status/attachment/node")))
                        .map(volume -> volume.text("/status/attachment/uri")));
    }

    private Optional<Resource> find(String name) {
        return Optional.ofNullable(volumes.get(name));
    }

    private static void forEach(List<String> names, int atOnce, Consumer<String> action) {
        try (var threads =
                Executors.newFixedThreadPool(atOnce, Thread.ofVirtual().factory())) {
            names.stream()
                    .map(name -> CompletableFuture.runAsync(() -> action.accept(name), threads))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }
}
