package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Names;
import io.keelson.kube.Api;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The annotations and finalizers that claims travel by.
final class Marks {
    static final String PROVISIONER = "volume.kubernetes.io/storage-provisioner";
    static final String BETA_PROVISIONER = "volume.beta.kubernetes.io/storage-provisioner";
    static final String BETA_CLASS = "volume.beta.kubernetes.io/storage-class";
    static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

    static final String PROVISIONER_FINALIZER = Names.PROVISIONER_FINALIZER;
    static final String ATTACHER_FINALIZER = Names.ATTACHER_FINALIZER;

    /// On a Volume that has no PersistentVolume yet, and so no data: it is deleted if its claim goes.
    static final String UNFINISHED = Names.GROUP + "/provisioning";

    static final String HOLDER = Names.HOLDER_ANNOTATION;

    /// On a Snapshot, and on a Volume that is filled from a source: the filesystem that the data has.
    static final String FILESYSTEM = Names.GROUP + "/filesystem";

    /// On a pod, as a label or an annotation.
    static final String EVICT = Names.GROUP + "/evict-on-node-loss";

    private Marks() {}

    static Optional<String> annotation(HasMetadata object, String key) {
        return Optional.ofNullable(object.getMetadata().getAnnotations())
                .map(annotations -> annotations.get(key))
                .filter(value -> !value.isEmpty());
    }

    /// A null value removes the annotation. Fails with a conflict if the object has changed since it was read.
    static void annotate(KubernetesClient client, HasMetadata object, String key, @Nullable String value) {
        Api.mergeIfUnchanged(client, object, Map.of("annotations", field(key, value)), Map.of());
    }

    /// A patch of one field, which a null clears.
    static Map<String, @Nullable Object> field(String key, @Nullable Object value) {
        var patch = new HashMap<String, @Nullable Object>();
        patch.put(key, value);
        return patch;
    }

    /// Fails with a conflict if the object has changed since it was read.
    static void setFinalizer(KubernetesClient client, HasMetadata object, String finalizer, boolean present) {
        if (object.hasFinalizer(finalizer) != present) {
            var finalizers = new ArrayList<>(object.getFinalizers());
            if (!finalizers.remove(finalizer)) {
                finalizers.add(finalizer);
            }
            Api.setFinalizers(client, object, finalizers);
        }
    }

    /// Whether a live read shows the object as it was seen.
    static boolean isUnchanged(KubernetesClient client, HasMetadata seen) {
        HasMetadata live = client.resource(seen).get();
        return live != null
                && live.getMetadata()
                        .getResourceVersion()
                        .equals(seen.getMetadata().getResourceVersion());
    }

    /// Fails with a conflict if the object has changed, or is a later one of the same name.
    static void delete(KubernetesClient client, HasMetadata object) {
        if (!object.isMarkedForDeletion()) {
            client.resource(object)
                    .lockResourceVersion(object.getMetadata().getResourceVersion())
                    .delete();
        }
    }

    /// Fails with a conflict if the pod is a later one of the same name.
    static void deletePod(KubernetesClient client, Pod pod, long graceSeconds) {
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
