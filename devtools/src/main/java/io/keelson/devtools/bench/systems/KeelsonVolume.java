package io.keelson.devtools.bench.systems;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.cluster.Volume;
import java.util.List;

/// Keelson as one of the systems that are compared. The client starts on the primary's node.
public final class KeelsonVolume implements StorageSystem {
    public static final String NAME = "Keelson";
    private final BenchCluster keelson;
    private Volume volume;

    public KeelsonVolume(BenchCluster keelson) {
        this.keelson = keelson;
        volume = keelson.localVolume(Fio.VOLUME_BYTES);
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public List<String> engine() {
        return Fio.nbd(volume.uri());
    }

    @Override
    public void renew() {
        volume.delete();
        volume = keelson.localVolume(Fio.VOLUME_BYTES);
    }

    @Override
    public void loseReplica() {
        keelson.cluster().daemon(volume.followers().getFirst().node()).kill();
        volume.awaitPhase("Degraded");
    }

    public void fromNodeWithoutReplica(Runnable measurement) {
        volume.attachTo(volume.spareNode());
        measurement.run();
        volume.attachTo(volume.primary().node());
    }

    public void delete() {
        keelson.cluster().up();
        volume.delete();
    }
}
