package io.keelson.kube.objects;

import io.fabric8.kubernetes.api.model.ConfigMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/// The keys of the StorageNodes that the operator has seen, and those that it has revoked since. It is the data of a
/// ConfigMap, so a restore of etcd takes it back together with the StorageNodes: a node that it lists and the API
/// server does not was deleted, and is not merely absent.
///
/// @param definition the uid of the StorageNode CRD that the nodes were seen under
/// @param byUid the fingerprint of each StorageNode
/// @param revoked oldest first
public record KeyRecord(String definition, Map<String, String> byUid, List<String> revoked) {
    public static final String NAME = "keelson-keys";
    public static final KeyRecord EMPTY = new KeyRecord("", Map.of(), List.of());

    /// Older ones are forgotten. No StorageNode names them, so they are unknown keys by then.
    public static final int MOST_REVOKED = 1024;

    private static final String NODE_PREFIX = "node.";

    public static KeyRecord of(ConfigMap object) {
        Map<String, String> data = Objects.requireNonNullElse(object.getData(), Map.of());
        var byUid = new TreeMap<String, String>();
        data.forEach((key, value) -> {
            if (key.startsWith(NODE_PREFIX)) {
                byUid.put(key.substring(NODE_PREFIX.length()), value);
            }
        });
        List<String> revoked = data.getOrDefault("revoked", "").lines().toList();
        return new KeyRecord(data.getOrDefault("definition", ""), byUid, revoked);
    }

    /// An agent chooses this text, and it ends up in files and lists of others.
    public static boolean isFingerprint(String text) {
        return text.matches("sha256:[0-9a-f]{64}");
    }

    /// The record once a live read has shown these nodes. Nodes that went with their CRD were not deleted by anyone.
    public KeyRecord after(String liveDefinition, Map<String, String> live) {
        Stream<String> deleted = byUid.entrySet().stream()
                .filter(node -> definition.equals(liveDefinition) && !live.containsKey(node.getKey()))
                .map(Map.Entry::getValue);
        List<String> all = Stream.concat(revoked.stream(), deleted).distinct().toList();
        return new KeyRecord(liveDefinition, live, all.subList(Math.max(0, all.size() - MOST_REVOKED), all.size()));
    }

    public Map<String, String> toData() {
        var data = new TreeMap<>(Map.of("definition", definition, "revoked", String.join("\n", revoked)));
        byUid.forEach((uid, fingerprint) -> data.put(NODE_PREFIX + uid, fingerprint));
        return data;
    }
}
