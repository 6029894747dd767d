package io.keelson.operator;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.objects.KeyRecord;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Revokes the key of each StorageNode that is deleted. Agents act on this record alone, never on an absence.
final class KeyRevoker {
    private static final Logger LOG = LoggerFactory.getLogger(KeyRevoker.class);

    private final KubernetesClient client;
    private final ClusterView view;
    private final SharedIndexInformer<ConfigMap> watched;

    KeyRevoker(KubernetesClient client, ClusterView view) {
        this.client = client;
        this.view = view;
        watched = Api.informer(client.configMaps().withName(KeyRecord.NAME));
        watched.start();
    }

    /// The watches only say when to look. What is revoked rests on live reads, each made after the one before.
    void sweep() {
        KeyRecord seen = watched.getStore().list().stream()
                .map(KeyRecord::of)
                .findFirst()
                .orElse(KeyRecord.EMPTY);
        if (seen.byUid().equals(keys(view.nodes()))) {
            return;
        }
        ConfigMap object = client.configMaps().withName(KeyRecord.NAME).get();
        Map<String, String> live = keys(Api.list(client.resources(StorageNode.class)));
        CustomResourceDefinition definition = client.apiextensions()
                .v1()
                .customResourceDefinitions()
                .withName(HasMetadata.getFullResourceName(StorageNode.class))
                .get();
        if (definition == null || definition.isMarkedForDeletion()) {
            return;
        }
        KeyRecord before = object == null ? KeyRecord.EMPTY : KeyRecord.of(object);
        KeyRecord next = before.after(definition.getMetadata().getUid(), live);
        ConfigMap written = (object == null ? new ConfigMapBuilder() : new ConfigMapBuilder(object))
                .editOrNewMetadata()
                .withName(KeyRecord.NAME)
                .endMetadata()
                .withData(next.toData())
                .build();
        Runnable write = object == null ? client.resource(written)::create : client.resource(written)::update;
        if (!next.equals(before) && Api.unlessRaceLost(write)) {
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
