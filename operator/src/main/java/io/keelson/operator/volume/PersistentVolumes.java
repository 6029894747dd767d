package io.keelson.operator.volume;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.keelson.crds.Names;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Metadata;
import io.keelson.operator.claims.Reclaimer;
import io.keelson.operator.controller.ApiClient;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;

/// Which PersistentVolumes name a volume.
final class PersistentVolumes {
    private PersistentVolumes() {}

    /// A live read, since it decides whether data is deleted. One that itself orders the deletion holds nothing back.
    static Optional<String> naming(ApiClient api, Volume volume) {
        return api.list(PersistentVolume.class).stream()
                .filter(persistentVolume -> names(persistentVolume, volume))
                .filter(persistentVolume -> !Reclaimer.ordersDeletion(persistentVolume))
                .map(Metadata::nameOf)
                .min(Comparator.naturalOrder());
    }

    /// Any part of the handle will do, name or ID: holding a deletion back by mistake loses nothing.
    static boolean names(PersistentVolume persistentVolume, Volume volume) {
        var csi = persistentVolume.getSpec().getCsi();
        return csi != null
                && Names.CSI_DRIVER.equals(csi.getDriver())
                && Arrays.stream(csi.getVolumeHandle().split("[^-.a-z0-9]"))
                        .anyMatch(part -> part.equals(Metadata.nameOf(volume))
                                || volume.id().equals(Optional.of(part)));
    }
}
