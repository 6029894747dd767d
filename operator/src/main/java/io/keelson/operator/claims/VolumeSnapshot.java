package io.keelson.operator.claims;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import org.jspecify.annotations.Nullable;

/// The fields of the cluster's own kind that Keelson reads. It writes none.
@Group(VolumeSnapshotContent.GROUP)
@Version("v1")
public final class VolumeSnapshot extends CustomResource<VolumeSnapshot.Spec, VolumeSnapshot.Status>
        implements Namespaced {
    public record Spec() {}

    public record Status(@Nullable String boundVolumeSnapshotContentName, boolean readyToUse) {}
}
