package io.keelson.operator.maintenance;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.keelson.operator.controller.ApiClient;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/// One ConfigMap through which the operators agree on which nodes may go away, and on whose agents may restart. A
/// record on each node would not do: two operators could each release another.
record MaintenanceRecord(ApiClient api) {
    private static final String NAME = "keelson-maintenance";

    /// Reads an entry live, and writes back what `decide` makes of it. It fails with a conflict if another operator
    /// wrote meanwhile, so the caller acts only on a decision that is on record.
    <T> T update(String key, Class<T> type, T blank, UnaryOperator<T> decide) {
        KubernetesSerialization json = api.client().getKubernetesSerialization();
        Optional<ConfigMap> object = api.get(ConfigMap.class, NAME);
        var data = new HashMap<>(object.map(ConfigMap::getData).orElse(Map.of()));
        T before = data.containsKey(key) ? requireNonNullElse(json.unmarshal(data.get(key), type), blank) : blank;
        T after = decide.apply(before);
        if (!after.equals(before)) {
            data.put(key, json.asJson(after));
            api.putConfigMap(NAME, object, data);
        }
        return after;
    }
}
