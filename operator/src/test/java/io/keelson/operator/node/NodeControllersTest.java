package io.keelson.operator.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.keelson.crds.StorageNode;
import io.keelson.kube.objects.KeyRecord;
import io.keelson.operator.MockClusterTest;
import io.keelson.operator.Samples;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class NodeControllersTest extends MockClusterTest {
    private boolean isReady(StorageNode node) {
        return read(node).statusOrEmpty().ready().orElseThrow().holds();
    }

    @Test
    void aNodeIsSilentOnlyAfterAWholeTimeoutInWhichTheApiServerAnswered() {
        StorageNode node = storageNode("a", "");
        start(new Liveness(api, view.storageNodes, () -> {}, clock));
        runFor(5);
        setFailing(true);
        runFor(20);
        setFailing(false);
        clock.setDate(Samples.NOW.plus(Duration.ofDays(1)));

        runFor(10);
        assertThat(isReady(node)).isTrue();
        runFor(1);
        assertThat(isReady(node)).isFalse();
    }

    @Test
    void theKeyOfADeletedNodeIsRevokedAndNoOther() {
        storageNode("a", "");
        StorageNode deleted = storageNode("b", "");
        start(new KeyRevoker(api, view.storageNodes, clock));
        runUntil(() -> keys().byUid().size() == 2);

        client.resource(deleted).delete();

        runUntil(() -> keys().byUid().size() == 1);
        assertThat(keys().revoked()).containsExactly(deleted.getSpec().fingerprint());
    }

    private KeyRecord keys() {
        return Optional.ofNullable(client.configMaps().withName(KeyRecord.NAME).get())
                .map(KeyRecord::of)
                .orElse(KeyRecord.EMPTY);
    }

    @Test
    void aNodeIsLabelledWhenItsAgentNamesItsDriver() {
        Node host = create(Node.class, "metadata: {name: a}");
        start(new DriverLabels(api, view, notices, clock));

        storageNode("a", "deviceDriver: Nbd,");

        await(() -> "nbd".equals(read(host).getMetadata().getLabels().get("keelson.io/device-driver")));
    }
}
