package io.keelson.devtools.bench;

import io.keelson.devtools.cluster.Volume;
import java.util.List;

/// Keelson as a contender. The client starts on the primary's node.
final class KeelsonVolume implements StorageSystem {
    static final String NAME = "Keelson";
    private final BenchCluster keelson;
    private Volume volume;

    KeelsonVolume(BenchCluster keelson) {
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

    void fromNodeWithoutReplica(Runnable measurement) {
        volume.attachTo(volume.spareNode());
        measurement.run();
        volume.attachTo(volume.primary().node());
    }

    void delete() {
        keelson.cluster().up();
        volume.delete();
    }
}
