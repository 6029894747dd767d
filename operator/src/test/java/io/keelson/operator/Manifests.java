package io.keelson.operator;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory;
import java.util.List;
import java.util.stream.Stream;

/// Objects for tests, from YAML as a person would write it.
public final class Manifests {
    private Manifests() {}

    @SuppressWarnings("AnnotateFormatMethod") // Each call is run by a test.
    public static <T> T read(Class<T> type, String yaml, Object... values) {
        return new KubernetesSerialization().unmarshal(yaml.formatted(values), type);
    }

    /// At epoch 3, with a voter on each of the nodes, named after it.
    public static Authority authority(long sizeBytes, String... nodes) {
        List<Authority.Member> members = Stream.of(nodes)
                .map(node -> new Authority.Member(node, node, "disk", "store", false, null))
                .toList();
        var spec = new Authority.Spec(sizeBytes, nodes.length, 1, null, null);
        return new Authority(
                1,
                "cluster",
                "id",
                "pvc-uid",
                1,
                spec,
                3,
                null,
                members,
                List.of(nodes),
                1,
                1,
                null,
                List.of(),
                1,
                Memory.EMPTY,
                Lineage.NONE);
    }
}
