package io.keelson.kube.objects;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import java.util.Optional;

/// Finds the Volume that a PersistentVolume names.
public final class Handles {
    private Handles() {}

    /// Absent if the PersistentVolume is another driver's.
    public static Optional<VolumeHandle> of(PersistentVolume persistentVolume) {
        return Optional.ofNullable(persistentVolume.getSpec().getCsi())
                .filter(csi -> Names.CSI_DRIVER.equals(csi.getDriver()))
                .map(csi -> VolumeHandle.parse(csi.getVolumeHandle()));
    }

    /// A later volume of the same name is not the one that a full handle means.
    public static boolean means(VolumeHandle handle, Volume volume) {
        return handle.name().equals(volume.getMetadata().getName())
                && (handle.id() == null || volume.id().equals(Optional.of(handle.id())));
    }

    /// A live read.
    public static Optional<Volume> read(KubernetesClient client, VolumeHandle handle) {
        return Optional.of(handle.name())
                .filter(Names::isObjectName)
                .map(name -> client.resources(Volume.class).withName(name).get())
                .filter(volume -> means(handle, volume));
    }
}
