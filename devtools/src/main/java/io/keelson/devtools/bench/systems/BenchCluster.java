package io.keelson.devtools.bench.systems;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Workspace;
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
public final class BenchCluster implements AutoCloseable {
    /// Thin volumes may add up to far more than the disk.
    private static final List<String> OPERATOR_OPTIONS = List.of("--overcommit=1000");

    private final Workspace workspace;
    private final LocalCluster cluster;
    private int volumes;

    BenchCluster(Workspace workspace) {
        this.workspace = workspace;
        cluster = new LocalCluster(new Home(workspace.scratch()), OPERATOR_OPTIONS, _ -> {});
        workspace.onClose(cluster::discard);
        System.err.println("Starting a cluster in " + cluster.home().path());
        cluster.up();
    }

    public LocalCluster cluster() {
        return cluster;
    }

    /// Its client and primary are on the first node, so that the same agents, once warm, serve every such volume.
    public Volume localVolume(long sizeBytes) {
        String node = Home.NODES.getFirst();
        Volume volume = Volume.create(cluster.api(), nextName(), spec(sizeBytes, node));
        volume.await(
                "led from " + node,
                status -> Volume.isHealthy(status)
                        && status.text("/status/primary/node").equals(node));
        return volume;
    }

    /// A local volume with data in all that `fio` covers.
    public Volume filledVolume(Fio fio) {
        Volume volume = localVolume(Math.max(fio.sizeBytes(), Fio.VOLUME_BYTES));
        fio.fill(Fio.nbd(volume.uri()));
        return volume;
    }

    static String spec(long sizeBytes, String node) {
        return "{size: %s, replicas: 3, attachTo: %s}".formatted(sizeBytes, node);
    }

    public void withLocalVolume(Consumer<Volume> measurement) {
        use(localVolume(Fio.VOLUME_BYTES), measurement);
    }

    public void withRemoteVolume(Consumer<Volume> measurement) {
        use(Volume.attachedRemotely(cluster.api(), nextName(), Fio.VOLUME_BYTES), measurement);
    }

    public List<Usage> agents() {
        return cluster.daemons(Home.NODES).stream().map(Usage::of).toList();
    }

    /// The most that any agent has of something.
    public double most(ToDoubleFunction<Usage> field) {
        return agents().stream().mapToDouble(field).max().orElseThrow();
    }

    public double storedMebibytes() {
        return Home.NODES.stream()
                        .mapToDouble(node -> Folders.usedBytes(cluster.home().data(node)))
                        .sum()
                / Fio.MEBIBYTE;
    }

    @Override
    public void close() {
        Daemon.killTogether(cluster.daemons(Home.PROCESSES));
        workspace.close();
    }

    private String nextName() {
        return "bench-" + ++volumes;
    }

    private static void use(Volume volume, Consumer<Volume> measurement) {
        measurement.accept(volume);
        volume.delete();
    }
}
