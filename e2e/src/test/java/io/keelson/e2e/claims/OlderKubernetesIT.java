package io.keelson.e2e.claims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.e2e.support.OwnClusterTest;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// Against an API server that behaves as Kubernetes 1.31 does.
@Tag("long")
class OlderKubernetesIT extends OwnClusterTest {
    private FakeKubernetes kubernetes;

    @Test
    void aClaimGrowsAlthoughTheApiServerDropsItsAllocatedResources() {
        assumeThat(Command.of("kube-apiserver", "--help").run()).contains("kube=1.31..");
        Daemon apiServer = cluster.daemon(Home.API_SERVER);
        apiServer.kill();
        apiServer.start(cluster.apiServerCommand().with("--emulated-version=1.31"));
        cluster.start(Home.API_SERVER);
        kubernetes = new FakeKubernetes(api().client());
        kubernetes.storageClass("data", "allowVolumeExpansion: true");
        String volume = kubernetes.claim("data", "accessModes: [ReadWriteOnce]");
        kubernetes.bind("data", volume);
        kubernetes.mergeStatus(kubernetes.claim("data"), "{phase: Bound, capacity: {storage: 64Mi}}");

        kubernetes.request("data", "128Mi");

        assertThat(awaitCondition("FileSystemResizePending").getStatus().getAllocatedResources())
                .isEmpty();
        assertThat(kubernetes.persistentVolume(volume).getSpec().getCapacity().get("storage"))
                .hasToString("128Mi");
        kubernetes.request("data", "15Ti");
        assertThat(awaitCondition("ControllerResizeError").getStatus().getConditions())
                .singleElement()
                .matches(condition -> condition.getMessage().contains("no room"))
                .matches(condition -> !condition.getMessage().contains("lower the claim's request"));
    }

    private PersistentVolumeClaim awaitCondition(String type) {
        return Await.value(
                type,
                () -> Optional.of(kubernetes.claim("data"))
                        .filter(claim -> claim.getStatus().getConditions().stream()
                                .anyMatch(condition -> type.equals(condition.getType()))));
    }
}
