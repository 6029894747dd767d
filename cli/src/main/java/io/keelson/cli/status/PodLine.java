package io.keelson.cli.status;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.cli.base.Calls;
import io.keelson.cli.base.Cluster;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import java.util.List;
import java.util.Optional;

/// A pod that uses a volume.
record PodLine(String name, String node, String phase) {
    /// Absent if the pods of the claim's namespace may not be listed.
    static Optional<List<PodLine>> of(Cluster cluster, Volume volume) {
        String claim = volume.claim().orElse("");
        String namespace = claim.substring(0, Math.max(0, claim.indexOf('/')));
        if (!Names.isObjectName(namespace)) {
            return Optional.of(List.of());
        }
        return Calls.unlessForbidden(() -> cluster.items("/api/v1/namespaces/" + namespace + "/pods").stream()
                .filter(pod -> uses(pod, claim.substring(namespace.length() + 1)))
                .map(pod -> new PodLine(
                        pod.at("/metadata/name").asText(),
                        pod.at("/spec/nodeName").asText(),
                        pod.at("/status/phase").asText()))
                .toList());
    }

    String text() {
        return "%s (%s%s)".formatted(name, phase, node.isEmpty() ? "" : " on " + node);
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
