package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.keelson.crds.Names;
import java.util.Optional;

/// The annotations that claims travel by.
final class Annotations {
    static final String PROVISIONER = "volume.kubernetes.io/storage-provisioner";
    static final String BETA_PROVISIONER = "volume.beta.kubernetes.io/storage-provisioner";
    static final String BETA_CLASS = "volume.beta.kubernetes.io/storage-class";
    static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";

    /// On a Volume that has no PersistentVolume yet, and so no data: it is deleted if its claim goes.
    static final String UNFINISHED = Names.GROUP + "/provisioning";

    /// On a Snapshot, and on a Volume that is filled from a source: the filesystem that the data has.
    static final String FILESYSTEM = Names.GROUP + "/filesystem";

    private Annotations() {}

    static Optional<String> find(HasMetadata object, String key) {
        return Optional.ofNullable(object.getMetadata().getAnnotations())
                .map(annotations -> annotations.get(key))
                .filter(value -> !value.isEmpty());
    }
}
