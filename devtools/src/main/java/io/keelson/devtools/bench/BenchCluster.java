package io.keelson.devtools.bench;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.LocalCluster;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Usage;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;

/// The benchmark's own cluster. Each section takes new volumes, so that none depends on another.
final class BenchCluster implements AutoCloseable {
    /// Thin volumes may add up to far more than the disk.
    private static final List<String> OPERATOR_OPTIONS = List.of("--overcommit=1000");

    private final Workspace workshop;
    private final LocalCluster cluster;
    private int volumes;

    BenchCluster(Workspace workshop) {
        this.workshop = workshop;
        cluster = new LocalCluster(new Home(workshop.scratch()), OPERATOR_OPTIONS, _ -> {});
        workshop.onClose(cluster::discard);
        System.err.println("Starting a cluster in " + cluster.home().path());
        cluster.up();
    }

    LocalCluster cluster() {
        return cluster;
    }

    /// Its client and primary are on the first node, so that the same agents, once warm, serve every such volume.
    Volume localVolume(long sizeBytes) {
        String node = Home.NODES.getFirst();
        Volume volume = Volume.create(cluster.api(), nextName(), spec(sizeBytes, node));
        volume.await(
                "led from " + node,
                status -> Volume.isHealthy(status)
                        && status.text("/status/primary/node").equals(node));
        return volume;
    }

    static String spec(long sizeBytes, String node) {
        return "{size: %s, replicas: 3, attachTo: %s}".formatted(sizeBytes, node);
    }

    void withLocalVolume(Consumer<Volume> measurement) {
        use(localVolume(Fio.VOLUME_BYTES), measurement);
    }

    void withRemoteVolume(Consumer<Volume> measurement) {
        use(Volume.attachedRemotely(cluster.api(), nextName(), Fio.VOLUME_BYTES), measurement);
    }

    List<Usage> agents() {
        return cluster.daemons(Home.NODES).stream().map(Usage::of).toList();
    }

    /// The most that any agent has of something.
    double most(ToDoubleFunction<Usage> field) {
        return agents().stream().mapToDouble(field).max().orElseThrow();
    }

    double storedMebibytes() {
        return Home.NODES.stream()
                        .mapToDouble(node -> Folders.usedBytes(cluster.home().data(node)))
                        .sum()
                / Fio.MEBIBYTE;
    }

    @Override
    public void close() {
        Daemon.killTogether(cluster.daemons(Home.PROCESSES));
        workshop.close();
    }

    private String nextName() {
        return "bench-" + ++volumes;
    }

    private static void use(Volume volume, Consumer<Volume> measurement) {
        measurement.accept(volume);
        volume.delete();
    }
}
