package io.keelson.cli.status;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.cli.base.Calls;
import io.keelson.cli.base.Cluster;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import java.util.List;
import java.util.Optional;

/// Who uses a volume.
final class Consumers {
    private Consumers() {}

    record Pod(String name, String node, String phase) {}

    /// As `namespace/name`.
    static Optional<String> claim(Volume volume) {
        return Optional.ofNullable(volume.getMetadata().getAnnotations().get(Names.CLAIM_ANNOTATION))
                .or(() -> Optional.ofNullable(volume.getStatus())
                        .map(VolumeStatus::authority)
                        .map(authority -> authority.granted().claim()));
    }

    /// Absent if the pods of the claim's namespace may not be listed.
    static Optional<List<Pod>> of(Cluster cluster, Volume volume) {
        String claim = claim(volume).orElse("");
        String namespace = claim.substring(0, Math.max(0, claim.indexOf('/')));
        if (!Names.isObjectName(namespace)) {
            return Optional.of(List.of());
        }
        return Calls.unlessForbidden(() -> cluster.items("/api/v1/namespaces/" + namespace + "/pods").stream()
                .filter(pod -> uses(pod, claim.substring(namespace.length() + 1)))
                .map(pod -> new Pod(
                        pod.at("/metadata/name").asText(),
                        pod.at("/spec/nodeName").asText(),
                        pod.at("/status/phase").asText()))
                .toList());
    }

    /// The claim of an ephemeral volume is named after the pod and the volume.
    private static boolean uses(JsonNode pod, String claim) {
        return pod.at("/spec/volumes")
                .valueStream()
                .map(volume -> volume.has("ephemeral")
                        ? pod.at("/metadata/name").asText() + "-"
                                + volume.path("name").asText()
                        : volume.at("/persistentVolumeClaim/claimName").asText())
                .anyMatch(claim::equals);
    }
}
