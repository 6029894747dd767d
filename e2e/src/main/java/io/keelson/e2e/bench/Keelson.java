package io.keelson.e2e.bench;

import io.keelson.e2e.cluster.Home;
import io.keelson.e2e.cluster.LocalCluster;
import io.keelson.e2e.cluster.Volume;
import io.keelson.e2e.system.Daemon;
import java.util.List;
import java.util.function.Consumer;

/// The benchmark's own cluster. Each section takes a new volume, so that none depends on another.
final class Keelson {
    private final LocalCluster cluster;
    private int volumes;

    Keelson(Workshop workshop) {
        cluster = new LocalCluster(new Home(workshop.scratch().resolve("keelson")), List.of(), _ -> {});
        workshop.onClose(cluster::discard);
        System.err.println("Starting a cluster in " + cluster.home().path());
        cluster.up();
    }

    LocalCluster cluster() {
        return cluster;
    }

    void withLocalVolume(Consumer<Volume> measurement) {
        use(Volume.attachedLocally(cluster.api(), nextName(), Fio.VOLUME_BYTES), measurement);
    }

    void withRemoteVolume(Consumer<Volume> measurement) {
        use(Volume.attachedRemotely(cluster.api(), nextName(), Fio.VOLUME_BYTES), measurement);
    }

    double peakMemoryMebibytes() {
        return cluster.daemons(Home.NODES).stream()
                        .mapToDouble(Daemon::peakMemoryBytes)
                        .max()
                        .orElseThrow()
                / Fio.MEBIBYTE;
    }

    private String nextName() {
        return "bench-" + ++volumes;
    }

    private static void use(Volume volume, Consumer<Volume> measurement) {
        measurement.accept(volume);
        volume.delete();
    }
}
