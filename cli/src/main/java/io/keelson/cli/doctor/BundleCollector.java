package io.keelson.cli.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Documents;
import io.keelson.cli.base.Liveness;
import io.keelson.crds.Definitions;
import io.keelson.crds.Names;
import io.keelson.kube.Heartbeats;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Decides what goes into a report. Of other people's objects it takes only those that concern Keelson.
record BundleCollector(Cluster cluster, Bundle bundle) {
    private static final String KEELSON = "/apis/" + Names.GROUP + "/" + Names.VERSION;
    private static final String STORAGE = "/apis/storage.k8s.io/v1/";
    private static final int MOST_LOG_LINES = 20_000;

    void gather(String pluginVersion) throws IOException, InterruptedException {
        var versions = new TreeMap<String, Object>();
        // First, so that a cluster that is out of reach ends the report.
        versions.put("kubernetes", cluster.document("/version"));
        versions.put("plugin", pluginVersion);
        versions.put("schemaRevision", Definitions.REVISION);
        versions.put("takenAt", Instant.now().toString());
        bundle.addText("versions.yaml", Documents.yaml(versions));
        addResources();
        List<JsonNode> claims = addStorage();
        List<OwnPod> pods = addWorkloads();
        addEvents(claims, pods);
        for (OwnPod pod : pods) {
            addLog(pod, false);
            if (pod.hasRestarted()) {
                addLog(pod, true);
            }
        }
        addDiagnosis();
        if (!bundle.omissions().isEmpty()) {
            bundle.addText("left-out.txt", String.join("\n", bundle.omissions()));
        }
    }

    /// The kinds are the server's, which may be newer than this plugin.
    private void addResources() throws IOException {
        Optional<JsonNode> group = bundle.attempt("Keelson's resources", () -> cluster.document(KEELSON));
        List<String> plurals = group.map(found -> found.path("resources").findValuesAsText("name"))
                .orElse(List.of());
        for (String plural : plurals) {
            if (Names.isObjectName(plural)) {
                add("keelson/" + plural, KEELSON + "/" + plural, _ -> true);
            }
        }
    }

    /// Returns the claims.
    private List<JsonNode> addStorage() throws IOException {
        add("kubernetes/storageclasses", STORAGE + "storageclasses", isOurs("/provisioner"));
        add("kubernetes/csidrivers", STORAGE + "csidrivers", isOurs("/metadata/name"));
        add("kubernetes/csinodes", STORAGE + "csinodes", _ -> true);
        add("kubernetes/volumeattachments", STORAGE + "volumeattachments", isOurs("/spec/attacher"));
        var volumes = add("kubernetes/persistentvolumes", "/api/v1/persistentvolumes", isOurs("/spec/csi/driver"));
        Set<String> names = values(volumes, "/metadata/name");
        Predicate<JsonNode> ours = isOurs("/metadata/annotations/volume.kubernetes.io~1storage-provisioner")
                .or(claim -> names.contains(claim.at("/spec/volumeName").asText()));
        return add("kubernetes/persistentvolumeclaims", "/api/v1/persistentvolumeclaims", ours);
    }

    /// Returns Keelson's pods.
    private List<OwnPod> addWorkloads() throws IOException {
        add("kubernetes/nodes", "/api/v1/nodes", _ -> true);
        add("kubernetes/agent-leases", Liveness.LEASES + Names.NODE_LABEL, _ -> true);
        add("kubernetes/operator-leases", Liveness.LEASES + Heartbeats.OPERATOR_LABEL, _ -> true);
        add("kubernetes/daemonsets", "/apis/apps/v1/daemonsets" + ClusterFacts.OWN, _ -> true);
        add("kubernetes/deployments", "/apis/apps/v1/deployments" + ClusterFacts.OWN, _ -> true);
        add("kubernetes/poddisruptionbudgets", "/apis/policy/v1/poddisruptionbudgets" + ClusterFacts.OWN, _ -> true);
        return add("kubernetes/pods", "/api/v1/pods" + ClusterFacts.OWN, _ -> true).stream()
                .map(OwnPod::new)
                .toList();
    }

    private void addEvents(List<JsonNode> claims, List<OwnPod> pods) throws IOException {
        Set<String> subjects = values(
                Stream.concat(claims.stream(), pods.stream().map(OwnPod::json)).toList(), "/metadata/uid");
        Predicate<JsonNode> ours =
                event -> event.at("/involvedObject/apiVersion").asText().startsWith(Names.GROUP + "/")
                        || event.at("/source/component").asText().contains("keelson")
                        || subjects.contains(event.at("/involvedObject/uid").asText());
        add("events", "/api/v1/events", ours);
    }

    private void addLog(OwnPod pod, boolean previous) throws IOException {
        String name = "logs/%s/%s%s.log".formatted(pod.namespace(), pod.name(), previous ? ".previous" : "");
        String container = pod.json().at("/spec/containers/0/name").asText();
        String path = "/api/v1/namespaces/%s/pods/%s/log?container=%s&timestamps=true&tailLines=%d&previous=%b"
                .formatted(pod.namespace(), pod.name(), container, MOST_LOG_LINES, previous);
        Optional<String> log = bundle.attempt(name, () -> cluster.client().raw(path));
        if (log.isPresent()) {
            bundle.addText(name, log.get());
        }
    }

    private void addDiagnosis() throws IOException, InterruptedException {
        try {
            bundle.addText("doctor.txt", Diagnosis.of(ClusterFacts.of(cluster)).text(true));
        } catch (KubernetesClientException failure) {
            bundle.omit("doctor.txt", failure);
        }
    }

    private List<JsonNode> add(String name, String path, Predicate<JsonNode> wanted) throws IOException {
        Optional<List<JsonNode>> objects = bundle.attempt(
                name, () -> cluster.items(path).stream().filter(wanted).toList());
        if (objects.isPresent()) {
            bundle.addObjects(name, objects.get());
        }
        return objects.orElse(List.of());
    }

    private static Predicate<JsonNode> isOurs(String pointer) {
        return object -> object.at(pointer).asText().equals(Names.CSI_DRIVER);
    }

    private static Set<String> values(List<JsonNode> objects, String pointer) {
        return objects.stream().map(object -> object.at(pointer).asText()).collect(Collectors.toSet());
    }
}
