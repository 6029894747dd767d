package io.keelson.operator.node;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.objects.KeyRecord;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Requeue;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Revokes the key of each StorageNode that is deleted. Agents act on this record alone, never on an absence.
public final class KeyRevoker extends ClusterController {
    private static final Logger LOG = LoggerFactory.getLogger(KeyRevoker.class);

    private final KubernetesClient client;
    private final ClusterView view;
    private final SharedIndexInformer<ConfigMap> watched;

    public KeyRevoker(KubernetesClient client, ClusterView view, Clock clock) {
        super("revoke the keys of deleted nodes", clock);
        this.client = client;
        this.view = view;
        watched = Api.informer(client.configMaps().withName(KeyRecord.NAME));
    }

    @Override
    protected void watch() {
        wakeOn(view.watches().storageNodes());
        wakeOn(watched);
        watched.start();
    }

    @Override
    protected Requeue round() {
        KeyRecord seen = watched.getStore().list().stream()
                .map(KeyRecord::of)
                .findFirst()
                .orElse(KeyRecord.EMPTY);
        boolean outdated = !seen.byUid().equals(keys(view.nodes()));
        if (outdated) {
            update();
        }
        return Requeue.pollWhile(outdated);
    }

    /// The watches only say when to look. What is revoked rests on live reads, each made after the one before.
    private void update() {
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
