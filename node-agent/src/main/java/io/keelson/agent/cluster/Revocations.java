package io.keelson.agent.cluster;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.agent.trust.Trust;
import io.keelson.kube.Informer;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.KeyRecord;
import java.util.function.Consumer;

/// Passes on the keys that the operator has revoked.
final class Revocations implements AutoCloseable {
    final Informer<ConfigMap> informer;
    private final WorkQueue<String> outbox;

    /// @param ownKey takes this node's fingerprint, which is a new one if its own key was among them
    Revocations(KubernetesClient client, Trust trust, Consumer<String> ownKey) {
        informer = Informer.of(client.configMaps().withName(KeyRecord.NAME));
        outbox = new WorkQueue<>("replace this node's revoked key", 1, _ -> {
            for (ConfigMap record : informer.list()) {
                ownKey.accept(trust.revoke(KeyRecord.of(record).revoked()));
            }
        });
        informer.listen((_, _) -> outbox.changed(KeyRecord.NAME), _ -> {});
    }

    @Override
    public void close() {
        outbox.close();
    }
}
