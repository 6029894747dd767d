package io.keelson.operator.maintenance;

import static io.keelson.kube.objects.Metadata.labelsOf;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.ControllerRevision;
import io.keelson.kube.Api;
import io.keelson.operator.controller.ApiClient;
import java.util.Comparator;
import java.util.Map;

/// Has the running FUSE pods count as up to date. No upgrade replaces them, since that would end their devices, but
/// Helm 4 and Flux wait until every pod of a DaemonSet is of its latest revision.
record FusePods(ApiClient api, Workloads workloads) {
    private static final String FUSE = "fuse";
    private static final String REVISION = "controller-revision-hash";

    void markCurrent() {
        workloads.revisions(FUSE).stream()
                .max(Comparator.comparingLong(ControllerRevision::getRevision))
                .map(latest -> labelsOf(latest).get(REVISION))
                .ifPresent(revision -> workloads.pods(FUSE).forEach(pod -> mark(pod, revision)));
    }

    private void mark(Pod pod, String revision) {
        if (!revision.equals(pod.getMetadata().getLabels().get(REVISION))) {
            Api.unlessRaceLost(() -> api.patchMetadata(pod, Map.of("labels", Map.of(REVISION, revision))));
        }
    }
}
