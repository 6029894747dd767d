package io.keelson.devtools.cluster;

import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import java.util.Locale;

/// The kinds of object that launchers and tests handle.
public enum Kind {
    VOLUME("keelson.io", "v1alpha1", "Volume"),
    REPLICA("keelson.io", "v1alpha1", "Replica"),
    SESSION("keelson.io", "v1alpha1", "Session"),
    SNAPSHOT("keelson.io", "v1alpha1", "Snapshot"),
    TRANSFER("keelson.io", "v1alpha1", "Transfer"),
    STORAGE_NODE("keelson.io", "v1alpha1", "StorageNode"),
    DEFINITION("apiextensions.k8s.io", "v1", "CustomResourceDefinition"),
    PERSISTENT_VOLUME("", "v1", "PersistentVolume"),
    CLAIM("", "v1", "PersistentVolumeClaim"),
    VOLUME_ATTACHMENT("storage.k8s.io", "v1", "VolumeAttachment"),
    SNAPSHOT_CONTENT("snapshot.storage.k8s.io", "v1", "VolumeSnapshotContent"),
    EVENT("", "v1", "Event");

    private final String group;
    private final String version;
    private final String kind;

    Kind(String group, String version, String kind) {
        this.group = group;
        this.version = version;
        this.kind = kind;
    }

    public boolean isKeelson() {
        return group.equals("keelson.io");
    }

    public String definitionName() {
        return plural() + "." + group;
    }

    String manifest(String name, String spec) {
        String apiVersion = group.isEmpty() ? version : group + "/" + version;
        return "apiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: %s".formatted(apiVersion, kind, name, spec);
    }

    public ResourceDefinitionContext context() {
        return new ResourceDefinitionContext.Builder()
                .withGroup(group)
                .withVersion(version)
                .withKind(kind)
                .withPlural(plural())
                .withNamespaced(this == CLAIM)
                .build();
    }

    private String plural() {
        return kind.toLowerCase(Locale.ROOT) + "s";
    }
}
