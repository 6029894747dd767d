package io.keelson.operator;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import java.util.UUID;

/// The cluster's random ID. It is the data of a ConfigMap, so a restore from a backup keeps it, and every volume
/// repeats it, so the loss of the namespace does not lose it.
final class ClusterIdentity {
    private static final String NAME = "keelson-cluster";
    private static final String KEY = "id";

    private ClusterIdentity() {}

    /// Of two operators that both find none, one fails to create it, and reads the other's when it tries again.
    static String loadOrCreate(KubernetesClient client) {
        ConfigMap record = client.configMaps().withName(NAME).get();
        if (record == null) {
            String id = Api.list(client.resources(Volume.class)).stream()
                    .flatMap(volume -> volume.authority().stream())
                    .map(Authority::clusterId)
                    .findFirst()
                    .orElseGet(() -> UUID.randomUUID().toString());
            var metadata = new ObjectMetaBuilder().withName(NAME).build();
            var fresh = new ConfigMapBuilder().withMetadata(metadata).withImmutable(true);
            record = client.resource(fresh.addToData(KEY, id).build()).create();
        }
        return requireNonNull(
                record.getData().get(KEY), "ConfigMap " + NAME + " has no id; delete it, and it is made again");
    }
}
