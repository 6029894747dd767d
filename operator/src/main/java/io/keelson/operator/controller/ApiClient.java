package io.keelson.operator.controller;

import static io.keelson.kube.objects.Metadata.versionOf;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Replica;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Live reads, and small writes. A write to an object fails with a conflict if that has changed since it was read.
public record ApiClient(KubernetesClient client) {
    public <T extends HasMetadata> Optional<T> get(Class<T> type, String name) {
        return Optional.ofNullable(client.resources(type).withName(name).get());
    }

    public <T extends HasMetadata> Optional<T> get(Class<T> type, String namespace, String name) {
        return Optional.ofNullable(
                client.resources(type).inNamespace(namespace).withName(name).get());
    }

    public <T extends HasMetadata> List<T> list(Class<T> type) {
        return Api.list(client.resources(type));
    }

    public boolean isUnchanged(HasMetadata seen) {
        HasMetadata live = client.resource(seen).get();
        return live != null && versionOf(live).equals(versionOf(seen));
    }

    /// Deleting a CRD deletes all its objects, which must not pass for a wish to delete data. This only counts if it
    /// is read after the deleted object was seen.
    public boolean crdsTerminating() {
        return Api.definitionGoing(client, Volume.class) || Api.definitionGoing(client, Replica.class);
    }

    /// As [#crdsTerminating], for a deleted Snapshot.
    public boolean snapshotCrdsTerminating() {
        return crdsTerminating() || Api.definitionGoing(client, Snapshot.class);
    }

    /// Returns false if someone else was first.
    public boolean createIfAbsent(HasMetadata object) {
        return Api.unlessRaceLost(client.resource(object)::create);
    }

    /// @param before as it was read, or absent to create it
    public void putConfigMap(String name, Optional<ConfigMap> before, Map<String, String> data) {
        var next = client.resource(new ConfigMapBuilder(before.orElseGet(ConfigMap::new))
                .editOrNewMetadata()
                .withName(name)
                .endMetadata()
                .withData(data)
                .build());
        before.ifPresentOrElse(_ -> next.update(), next::create);
    }

    public void patchMetadata(HasMetadata object, Map<String, ?> fields) {
        Api.mergeIfUnchanged(client, object, fields, Map.of());
    }

    public void patchSpec(HasMetadata object, Map<String, ?> fields) {
        Api.mergeIfUnchanged(client, object, Map.of(), fields);
    }

    /// @param fields a map or a record
    public void patchStatus(HasMetadata object, Object fields) {
        Api.mergeStatusIfUnchanged(client, object, fields);
    }

    /// A patch of one field, which a null clears.
    public static Map<String, @Nullable Object> field(String key, @Nullable Object value) {
        return Collections.<String, @Nullable Object>singletonMap(key, value);
    }

    /// A null value removes the annotation.
    public void annotate(HasMetadata object, String key, @Nullable String value) {
        patchMetadata(object, Map.of("annotations", field(key, value)));
    }

    public void setFinalizer(HasMetadata object, String finalizer, boolean present) {
        if (object.hasFinalizer(finalizer) != present) {
            var finalizers = new ArrayList<>(object.getFinalizers());
            if (!finalizers.remove(finalizer)) {
                finalizers.add(finalizer);
            }
            Api.setFinalizers(client, object, finalizers);
        }
    }

    public void delete(HasMetadata object) {
        if (!object.isMarkedForDeletion()) {
            client.resource(object).lockResourceVersion(versionOf(object)).delete();
        }
    }

    /// Fails with a conflict only if the pod is a later one of the same name.
    public void deletePod(Pod pod, long graceSeconds) {
        ObjectMeta metadata = pod.getMetadata();
        // Fabric8's delete takes a grace period or a precondition, but not both.
        client.raw(
                "/api/v1/namespaces/%s/pods/%s".formatted(metadata.getNamespace(), metadata.getName()),
                "DELETE",
                Map.of("gracePeriodSeconds", graceSeconds, "preconditions", Map.of("uid", metadata.getUid())));
    }
}
