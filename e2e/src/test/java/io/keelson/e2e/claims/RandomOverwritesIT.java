package io.keelson.e2e.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.e2e.support.Disasters;
import io.keelson.e2e.support.OwnClusterTest;
import io.keelson.e2e.support.SnapshotController;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// Claims are made, attached, grown, moved, snapshotted, deleted and restored while an [Overwriter] runs.
/// `-Dkeelson.seed` chooses other overwrites. No seed decides the moments that they meet.
@Tag("long")
class RandomOverwritesIT extends OwnClusterTest {
    private static final String ONCE = "accessModes: [ReadWriteOnce]";
    private static final int ROUNDS = 3;

    private FakeKubernetes kubernetes;
    private SnapshotController controller;

    @Test
    void dataOutlivesOverwritesAtAnyMomentOfAnyObjectsLife() {
        kubernetes = new FakeKubernetes(api().client());
        controller = new SnapshotController(cluster::kubectl);
        controller.installDefinitions();

        try (var overwriter = new Overwriter(api().client(), Long.getLong("keelson.seed", 1))) {
            for (int round = 0; round < ROUNDS; round++) {
                String claim = "round" + round;
                useAndDelete(claim, round);
                Disasters.assertHolds(restore(claim), round);
            }
            assertThat(overwriter.stop()).isGreaterThan(20 * ROUNDS);
        }
    }

    private void useAndDelete(String claim, long data) {
        var volume = new Volume(api(), kubernetes.provision(claim, "allowVolumeExpansion: true", ONCE, "64Mi"));
        String attachment = attach(volume, "node-1");
        String uri = volume.uri();
        Disasters.write(volume, data);
        kubernetes.mergeStatus(kubernetes.claim(claim), "{phase: Bound, capacity: {storage: 64Mi}}");
        kubernetes.request(claim, "128Mi");
        volume.await("grown", found -> found.number("/status/authority/granted/sizeBytes") == 128 << 20);
        controller.request(claim, claim);
        controller.take(claim, "Retain");
        assertThat(volume.uri()).as("the pod's attachment").isEqualTo(uri);

        kubernetes.detach(attachment);
        attachment = attach(volume, "node-4");
        Disasters.assertHolds(volume, data);
        kubernetes.detach(attachment);
        kubernetes.release(claim, volume.name());
        api().awaitGone(Kind.PERSISTENT_VOLUME, volume.name());
    }

    private Volume restore(String snapshot) {
        String fields = "%s, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: %s}"
                .formatted(ONCE, snapshot);
        var volume = new Volume(api(), kubernetes.provision(snapshot + "-restored", "parameters: {}", fields, "128Mi"));
        attach(volume, "node-2");
        return volume;
    }

    private String attach(Volume volume, String node) {
        String attachment = kubernetes.attach(volume.name(), node);
        kubernetes.awaitAttached(attachment);
        return attachment;
    }
}
