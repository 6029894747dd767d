package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.keelson.authority.plan.LineageRequest;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.kube.objects.Metadata;
import io.keelson.kube.objects.Setup;
import io.keelson.operator.claims.Reclaimer;
import io.keelson.operator.controller.ApiClient;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Reads what people have asked of a volume from its spec, its Replicas and the PersistentVolumes that name it.
final class Requests {
    private Requests() {}

    /// @param deletionsMeant the deletion marks on these objects were not made by the deletion of a CRD
    /// @param held a PersistentVolume names the volume
    /// @param owners gives the ID of the volume that has a Replica of some name
    /// @param holders gives the names of the Volumes that have some ID
    static VolumeRequest of(
            Volume volume,
            List<Replica> replicas,
            boolean deletionsMeant,
            boolean held,
            Function<String, Optional<String>> owners,
            LineageRequest lineage,
            Function<String, List<String>> holders) {
        var requests = new TreeMap<String, VolumeRequest.ReplicaRequest>();
        for (Replica replica : replicas) {
            if (volume.owns(replica)) {
                requests.put(nameOf(replica), of(replica, deletionsMeant, owners));
            }
        }
        // The order to delete a store travels in its Replica, so the deletion waits until every store has one.
        boolean orderable = volume.authority().stream()
                .flatMap(authority -> authority.members().stream())
                .allMatch(member -> requests.containsKey(member.replica()));
        VolumeSpec spec = volume.getSpec();
        return new VolumeRequest(
                spec.sizeBytes(),
                spec.replicas(),
                spec.minReplicas(),
                spec.placementRules(),
                volume.claim().orElse(null),
                volume.released() ? null : volume.wantedNode().orElse(null),
                unlessBlank(spec.promote()),
                spec.salvage(),
                requests,
                deletionsMeant && (volume.released() || (volume.isMarkedForDeletion() && !held && orderable)),
                lineage,
                Setup.of(volume).text(),
                volume.soughtId()
                        .map(id -> new VolumeRequest.Recovery(id, holders.apply(id)))
                        .orElse(null));
    }

    private static VolumeRequest.ReplicaRequest of(
            Replica replica, boolean deletionsMeant, Function<String, Optional<String>> owners) {
        Replica.Spec spec = replica.getSpec();
        Replica.Replacement choice = requireNonNullElse(spec.replacement(), new Replica.Replacement(null, null));
        boolean taken = Optional.ofNullable(choice.name())
                .flatMap(owners)
                .filter(owner -> !owner.equals(spec.volumeId()))
                .isPresent();
        boolean deleted = deletionsMeant && replica.isMarkedForDeletion();
        String node = unlessBlank(choice.node());
        return new VolumeRequest.ReplicaRequest(spec.replace(), deleted, choice.name(), taken, node);
    }

    private static @Nullable String unlessBlank(@Nullable String text) {
        return text == null || text.isBlank() ? null : text;
    }

    /// A live read, since it decides whether data is deleted. One that itself orders the deletion holds nothing back.
    static Optional<String> persistentVolumeNaming(ApiClient api, Volume volume) {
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
                        .anyMatch(part ->
                                part.equals(nameOf(volume)) || volume.id().equals(Optional.of(part)));
    }
}
