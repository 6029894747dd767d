package io.keelson.kube.objects;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// The volume that a PersistentVolume names: `NAME/ID`, or `NAME` alone in one that a person wrote.
public record Handle(String name, @Nullable String id) {
    /// Absent if the PersistentVolume is another driver's.
    public static Optional<Handle> of(PersistentVolume persistentVolume) {
        return Optional.ofNullable(persistentVolume.getSpec().getCsi())
                .filter(csi -> Names.CSI_DRIVER.equals(csi.getDriver()))
                .map(csi -> parse(csi.getVolumeHandle()));
    }

    public static Handle parse(String text) {
        int slash = text.indexOf('/');
        return slash < 0 ? new Handle(text, null) : new Handle(text.substring(0, slash), text.substring(slash + 1));
    }

    /// A later volume of the same name is not the one that a full handle means.
    public boolean means(Volume volume) {
        return name.equals(volume.getMetadata().getName())
                && (id == null || volume.id().equals(Optional.of(id)));
    }

    /// A live read.
    public Optional<Volume> read(KubernetesClient client) {
        return Names.isObjectName(name)
                ? Optional.ofNullable(
                                client.resources(Volume.class).withName(name).get())
                        .filter(this::means)
                : Optional.empty();
    }

    public String text() {
        return id == null ? name : name + "/" + id;
    }
}
