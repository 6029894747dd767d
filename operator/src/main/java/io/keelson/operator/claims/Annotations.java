package io.keelson.operator.claims;

import io.keelson.crds.Names;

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
}
