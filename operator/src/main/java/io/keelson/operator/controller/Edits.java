package io.keelson.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.kube.Api;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Small changes to an object, each on condition that it is still the one that was decided about.
public final class Edits {
    private Edits() {}

    /// A null value removes the annotation. Fails with a conflict if the object has changed since it was read.
    public static void annotate(KubernetesClient client, HasMetadata object, String key, @Nullable String value) {
        Api.mergeIfUnchanged(client, object, Map.of("annotations", field(key, value)), Map.of());
    }

    /// A patch of one field, which a null clears.
    public static Map<String, @Nullable Object> field(String key, @Nullable Object value) {
        var patch = new HashMap<String, @Nullable Object>();
        patch.put(key, value);
        return patch;
    }

    /// Fails with a conflict if the object has changed since it was read.
    public static void setFinalizer(KubernetesClient client, HasMetadata object, String finalizer, boolean present) {
        if (object.hasFinalizer(finalizer) != present) {
            var finalizers = new ArrayList<>(object.getFinalizers());
            if (!finalizers.remove(finalizer)) {
                finalizers.add(finalizer);
            }
            Api.setFinalizers(client, object, finalizers);
        }
    }

    /// Whether a live read shows the object as it was seen.
    public static boolean isUnchanged(KubernetesClient client, HasMetadata seen) {
        HasMetadata live = client.resource(seen).get();
        return live != null
                && live.getMetadata()
                        .getResourceVersion()
                        .equals(seen.getMetadata().getResourceVersion());
    }

    /// Fails with a conflict if the object has changed, or is a later one of the same name.
    public static void delete(KubernetesClient client, HasMetadata object) {
        if (!object.isMarkedForDeletion()) {
            client.resource(object)
                    .lockResourceVersion(object.getMetadata().getResourceVersion())
                    .delete();
        }
    }

    /// Fails with a conflict if the pod is a later one of the same name.
    public static void deletePod(KubernetesClient client, Pod pod, long graceSeconds) {
        // Fabric8's delete takes a grace period or a precondition, but not both.
        client.raw(
                "/api/v1/namespaces/%s/pods/%s"
                        .formatted(
                                pod.getMetadata().getNamespace(),
                                pod.getMetadata().getName()),
                "DELETE",
                Map.of(
                        "gracePeriodSeconds",
                        graceSeconds,
                        "preconditions",
                        Map.of("uid", pod.getMetadata().getUid())));
    }
}
