package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.annotationOf;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.keelson.crds.Names;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The fields of the cluster's own kind that Keelson uses. It is only ever patched, so the others stay.
@Group(VolumeSnapshotContent.GROUP)
@Version("v1")
public final class VolumeSnapshotContent
        extends CustomResource<VolumeSnapshotContent.Spec, VolumeSnapshotContent.Status> {
    static final String GROUP = "snapshot.storage.k8s.io";

    /// Tells the snapshot-controller that a snapshot may exist although the status names none.
    static final String BEING_CREATED = "snapshot.storage.kubernetes.io/volumesnapshot-being-created";

    /// The snapshot-controller's word that the VolumeSnapshot is deleted.
    static final String BEING_DELETED = "snapshot.storage.kubernetes.io/volumesnapshot-being-deleted";

    static final String ALLOW_MODE_CHANGE = "snapshot.storage.kubernetes.io/allow-volume-mode-change";
    static final String FINALIZER = "snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection";

    public record Spec(
            String driver,
            String deletionPolicy,
            Source source,
            @Nullable String sourceVolumeMode,
            ObjectReference volumeSnapshotRef) {}

    /// Has `volumeHandle` if the snapshot is to be taken, and `snapshotHandle` if a person names one that exists.
    public record Source(
            @Nullable String volumeHandle, @Nullable String snapshotHandle) {}

    /// @param snapshotHandle the name of a Snapshot
    /// @param creationTime in nanoseconds since 1970
    public record Status(
            @Nullable String snapshotHandle,
            boolean readyToUse,
            @Nullable Long restoreSize,
            @Nullable Long creationTime,
            @Nullable Problem error) {}

    public record Problem(String message, String time) {}

    boolean isOurs() {
        return Names.CSI_DRIVER.equals(spec.driver());
    }

    boolean isBeingCreated() {
        return annotationOf(this, BEING_CREATED).isPresent();
    }

    Status statusOrEmpty() {
        return status != null ? status : new Status(null, false, null, null, null);
    }

    /// Follows from the VolumeSnapshot for one that is to be taken, which makes taking it idempotent.
    String snapshotName() {
        return Optional.ofNullable(spec.source().snapshotHandle())
                .or(() -> Optional.ofNullable(statusOrEmpty().snapshotHandle()))
                .orElseGet(() -> "snapshot-" + boundUid().orElse(getMetadata().getUid()));
    }

    Optional<String> boundUid() {
        return Optional.ofNullable(spec.volumeSnapshotRef().getUid()).filter(uid -> !uid.isEmpty());
    }

    /// A content that is deleted under a VolumeSnapshot that still exists waits for that.
    boolean released() {
        return isMarkedForDeletion()
                && (annotationOf(this, BEING_DELETED).isPresent()
                        || (spec.source().snapshotHandle() != null && boundUid().isEmpty()));
    }
}
