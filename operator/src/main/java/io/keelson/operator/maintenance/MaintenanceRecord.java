package io.keelson.operator.maintenance;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/// One ConfigMap through which the operators agree on which nodes may go away, and on whose agents may restart. A
/// record on each node would not do: two operators could each release another.
record MaintenanceRecord(KubernetesClient client) {
    private static final String NAME = "keelson-maintenance";

    /// Reads an entry live, and writes back what `decide` makes of it. It fails with a conflict if another operator
    /// wrote meanwhile, so the caller acts only on a decision that is on record.
    <T> T update(String key, Class<T> type, T blank, UnaryOperator<T> decide) {
        ConfigMap object = client.configMaps().withName(NAME).get();
        T before = Optional.ofNullable(object)
                .map(found -> found.getData().get(key))
                .map(json -> client.getKubernetesSerialization().unmarshal(json, type))
                .orElse(blank);
        T after = decide.apply(before);
        if (!after.equals(before)) {
            write(object, Map.of(key, client.getKubernetesSerialization().asJson(after)));
        }
        return after;
    }

    private void write(@Nullable ConfigMap object, Map<String, String> entry) {
        ConfigMap next = (object == null ? new ConfigMapBuilder() : new ConfigMapBuilder(object))
                .editOrNewMetadata()
                .withName(NAME)
                .endMetadata()
                .addToData(entry)
                .build();
        Runnable write = object == null ? client.resource(next)::create : client.resource(next)::update;
        write.run();
    }
}
