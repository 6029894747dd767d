package io.keelson.cli.base;

import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import java.util.List;

/// Half of a start is Jackson getting to know the types. A second core does that while the first reads the command
/// line and connects.
public final class WarmUp {
    private WarmUp() {}

    private static final class Shared {
        static final KubernetesSerialization SERIALIZATION = Api.serialization();
    }

    public static void start() {
        var _ = Calls.start(() -> List.of(
                KubeConfigUtils.parseConfigFromString("kind: Config\napiVersion: v1"),
                serialization().unmarshal("{}", Volume.class),
                serialization().unmarshal("{}", StorageNode.class)));
    }

    static KubernetesSerialization serialization() {
        return Shared.SERIALIZATION;
    }
}
