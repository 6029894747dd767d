package io.keelson.cli.recover;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.cli.base.Terminal;
import io.keelson.kube.Api;

/// Puts the objects of a [Finding] into the cluster.
record Writes(KubernetesClient client, Terminal terminal) {
    /// One that has a version is changed, on condition of it. After a lost race the next round decides anew.
    void make(HasMetadata object) {
        boolean exists = object.getMetadata().getResourceVersion() != null;
        if (Api.unlessRaceLost(exists ? client.resource(object)::update : client.resource(object)::create)) {
            terminal.note("%s %s %s."
                    .formatted(exists ? "Changed" : "Created", object.getKind(), Cache.metaNamespaceKeyFunc(object)));
        }
    }
}
