package io.keelson.crds;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.util.UUID;

/// The API group, and the labels and finalizer that Keelson puts on objects.
public final class Names {
    public static final String GROUP = "keelson.io";
    public static final String VERSION = "v1alpha1";
    public static final String CATEGORY = "keelson";
    public static final String CSI_DRIVER = "csi.keelson.io";
    public static final String FINALIZER = GROUP + "/stores";
    public static final String VOLUME_LABEL = GROUP + "/volume";

    /// On a Volume: `namespace/name` of the claim that its PersistentVolume is bound to.
    public static final String CLAIM_ANNOTATION = GROUP + "/claim";

    /// On a Volume: its PersistentVolume's class, modes and filesystem, as JSON.
    public static final String BINDING_ANNOTATION = GROUP + "/binding";

    /// On a Volume: `NAME/UID` of the VolumeAttachment that set its `attachTo`.
    public static final String HOLDER_ANNOTATION = GROUP + "/volume-attachment";

    /// On the copy of an object whose deletion an uninstall interrupted. The next operator deletes it again.
    public static final String DELETED_ANNOTATION = GROUP + "/deleted";

    public static final String PROVISIONED_BY_ANNOTATION = "pv.kubernetes.io/provisioned-by";
    public static final String PROVISIONER_FINALIZER = "external-provisioner.volume.kubernetes.io/finalizer";
    public static final String ATTACHER_FINALIZER = "external-attacher/" + CSI_DRIVER.replace('.', '-');
    public static final String NODE_LABEL = GROUP + "/node";

    /// What Kubernetes accepts as the name of an object or a node.
    public static final String OBJECT_NAME = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$";

    public static final int MAX_NAME_LENGTH = 253;
    private static final int MAX_LABEL_LENGTH = 63;

    private Names() {}

    /// A name that is a person's text goes into a URL only if this holds.
    public static boolean isObjectName(String text) {
        return text.length() <= MAX_NAME_LENGTH && text.matches(OBJECT_NAME);
    }

    /// A node's name as the value of a label, which is shorter than a name may be.
    public static String nodeLabel(String node) {
        return node.length() <= MAX_LABEL_LENGTH
                ? node
                : UUID.nameUUIDFromBytes(node.getBytes(UTF_8)).toString();
    }

    /// The metadata of an object that belongs to one volume.
    static ObjectMetaBuilder metadata(String name, String volume) {
        return new ObjectMetaBuilder().withName(name).addToLabels(VOLUME_LABEL, volume);
    }

    /// The same, for one that is the business of one node's agent.
    static ObjectMetaBuilder metadata(String name, String volume, String node) {
        return metadata(name, volume).addToLabels(NODE_LABEL, nodeLabel(node));
    }
}
