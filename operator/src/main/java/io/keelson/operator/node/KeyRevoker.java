package io.keelson.operator.node;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.kube.objects.KeyRecord;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Revokes the key of each StorageNode that is deleted. Agents act on this record alone, never on an absence.
public final class KeyRevoker extends ClusterController {
    private static final Logger LOG = LoggerFactory.getLogger(KeyRevoker.class);
    private static final String CRD = HasMetadata.getFullResourceName(StorageNode.class);

    private final Informer<StorageNode> nodes;
    private final Informer<ConfigMap> watched;

    public KeyRevoker(ApiClient api, Informer<StorageNode> nodes, Clock clock) {
        super("revoke the keys of deleted nodes", api, clock);
        this.nodes = nodes;
        watched = Informer.of(api.client().configMaps().withName(KeyRecord.NAME));
        wakeOn(nodes, watched);
        var _ = watched.start();
    }

    @Override
    protected void round() {
        KeyRecord seen = watched.list().stream().map(KeyRecord::of).findFirst().orElse(KeyRecord.EMPTY);
        boolean outdated = !seen.byUid().equals(keys(nodes.list()));
        if (outdated) {
            update();
        }
        pollIf(outdated);
    }

    /// The watches only say when to look. What is revoked rests on live reads, each made after the one before.
    private void update() {
        Optional<ConfigMap> object = api.get(ConfigMap.class, KeyRecord.NAME);
        Map<String, String> live = keys(api.list(StorageNode.class));
        var definition = api.get(CustomResourceDefinition.class, CRD).orElse(null);
        if (definition == null || definition.isMarkedForDeletion()) {
            return;
        }
        KeyRecord before = object.map(KeyRecord::of).orElse(KeyRecord.EMPTY);
        KeyRecord next = before.after(definition.getMetadata().getUid(), live);
        if (!next.equals(before) && Api.unlessRaceLost(() -> api.putConfigMap(KeyRecord.NAME, object, next.toData()))) {
            next.revoked().stream()
                    .filter(fingerprint -> !before.revoked().contains(fingerprint))
                    .forEach(fingerprint -> LOG.info("Revoked the key {}, whose StorageNode was deleted", fingerprint));
        }
    }

    private static Map<String, String> keys(List<StorageNode> nodes) {
        return nodes.stream()
                .filter(node -> KeyRecord.isFingerprint(node.getSpec().fingerprint()))
                .collect(Collectors.toMap(
                        node -> node.getMetadata().getUid(),
                        node -> node.getSpec().fingerprint()));
    }
}
