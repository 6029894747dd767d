package io.keelson.operator.claims;

import static io.keelson.kube.objects.Metadata.annotationOf;
import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.TypedObjectReference;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Names;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.kube.objects.Handles;
import io.keelson.kube.objects.RefusalException;
import io.keelson.kube.objects.Setup;
import io.keelson.kube.objects.Sizes;
import io.keelson.operator.controller.ApiClient;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Finds the Snapshot or Volume behind a claim's data source, and checks that the claim may have and can hold it.
record DataSources(ApiClient api, ClaimView view) {
    private static final String CLAIM = "PersistentVolumeClaim";
    private static final String SNAPSHOT = "VolumeSnapshot";

    /// @param filesystem the one that the data has, if that is known: it counts for more than the class's
    record Content(VolumeSpec.Source source, @Nullable String filesystem) {}

    /// The API server copies `dataSource` to `dataSourceRef`, but did not for claims that are old enough.
    static Optional<TypedObjectReference> of(PersistentVolumeClaim claim) {
        return Optional.ofNullable(claim.getSpec().getDataSourceRef())
                .or(() -> Optional.ofNullable(claim.getSpec().getDataSource())
                        .map(source -> new TypedObjectReference(
                                source.getApiGroup(), source.getKind(), source.getName(), null)));
    }

    /// The kind of a data source that is not Kubernetes' own, and so is some populator's to copy.
    static Optional<String> populatedFrom(PersistentVolumeClaim claim) {
        return of(claim)
                .filter(source -> !is(source, "", CLAIM) && !is(source, VolumeSnapshotContent.GROUP, SNAPSHOT))
                .map(TypedObjectReference::getKind);
    }

    private static boolean is(TypedObjectReference source, String group, String kind) {
        return kind.equals(source.getKind()) && group.equals(requireNonNullElse(source.getApiGroup(), ""));
    }

    /// Absent if the claim asks for an empty volume.
    Optional<Content> find(Order order) throws RefusalException {
        TypedObjectReference source = of(order.claim()).orElse(null);
        if (source == null) {
            return Optional.empty();
        }
        String namespace = order.claim().getMetadata().getNamespace();
        String wanted = requireNonNullElse(source.getNamespace(), "");
        if (!wanted.isEmpty() && !wanted.equals(namespace)) {
            throw new RefusalException(
                    "Keelson copies no data from another namespace. Create the claim again in " + wanted + ".");
        }
        if (!Names.isObjectName(source.getName())) {
            throw new RefusalException("'%s' cannot be the name of a %s. Create the claim again."
                    .formatted(source.getName(), source.getKind()));
        }
        String name = source.getName();
        return Optional.of(is(source, "", CLAIM) ? claim(order, namespace, name) : snapshot(order, namespace, name));
    }

    private Content claim(Order order, String namespace, String name) throws RefusalException {
        String what = "Claim " + name;
        PersistentVolumeClaim source = view.claims
                .get(Cache.namespaceKeyFunc(namespace, name))
                .filter(found -> !found.isMarkedForDeletion())
                .orElseThrow(() -> waiting(what + " does not exist, or is being deleted"));
        PersistentVolume bound = view.boundTo(source).orElseThrow(() -> waiting(what + " is not bound yet"));
        VolumeHandle handle = Handles.of(bound).orElseThrow(() -> foreign(what));
        Volume volume = view.volume(handle).orElseThrow(() -> waiting(what + " has no Volume"));
        if (!Order.mode(source).equals(Order.mode(order.claim()))) {
            throw new RefusalException(
                    "%s has volumeMode %s. Create this claim again with the same.".formatted(what, Order.mode(source)));
        }
        long sizeBytes =
                volume.authority().map(found -> found.spec().sizeBytes()).orElse(0L);
        checkSize(order, what, sizeBytes);
        String filesystem = bound.getSpec().getCsi().getFsType();
        return new Content(new VolumeSpec.Source(null, handle.name(), null), filesystem);
    }

    private Content snapshot(Order order, String namespace, String name) throws RefusalException {
        String what = "VolumeSnapshot " + name;
        VolumeSnapshotContent content = content(namespace, name, what);
        if (!content.isOurs()) {
            throw foreign(what);
        }
        String mode = content.getSpec().sourceVolumeMode();
        boolean mayChange = annotationOf(content, VolumeSnapshotContent.ALLOW_MODE_CHANGE)
                .map(Boolean::parseBoolean)
                .orElse(false);
        if (mode != null && !mode.equals(Order.mode(order.claim())) && !mayChange) {
            throw new RefusalException(
                    "%s was taken with volumeMode %s. Create the claim again with the same, or annotate VolumeSnapshotContent %s with %s=true."
                            .formatted(what, mode, nameOf(content), VolumeSnapshotContent.ALLOW_MODE_CHANGE));
        }
        Snapshot snapshot = view.snapshots
                .get(content.snapshotName())
                .filter(found -> found.ready() && !found.isMarkedForDeletion())
                .orElseThrow(() -> waiting(what + " has no Snapshot that is ready"));
        checkSize(order, what, snapshot.statusOrEmpty().sizeBytes());
        // A Snapshot that was recovered has no annotation.
        Optional<String> filesystem = annotationOf(snapshot, Annotations.FILESYSTEM)
                .or(() -> view.volumes
                        .get(snapshot.getSpec().volume())
                        .map(volume -> Setup.of(volume).binding())
                        .map(Setup.Binding::fsType));
        return new Content(new VolumeSpec.Source(content.snapshotName(), null, null), filesystem.orElse(null));
    }

    /// Anyone can name any content in a VolumeSnapshot of their own, so the content must name it back.
    private VolumeSnapshotContent content(String namespace, String name, String what) throws RefusalException {
        VolumeSnapshot snapshot = api.get(VolumeSnapshot.class, namespace, name)
                .filter(found -> !found.isMarkedForDeletion())
                .orElseThrow(() -> waiting(what + " does not exist, or is being deleted"));
        return Optional.ofNullable(snapshot.getStatus())
                .filter(VolumeSnapshot.Status::readyToUse)
                .map(VolumeSnapshot.Status::boundVolumeSnapshotContentName)
                .filter(Names::isObjectName)
                .flatMap(bound -> api.get(VolumeSnapshotContent.class, bound))
                .filter(content -> names(content.getSpec().volumeSnapshotRef(), snapshot))
                .orElseThrow(() -> waiting(what + " is not ready to use"));
    }

    private static boolean names(ObjectReference reference, VolumeSnapshot snapshot) {
        return snapshot.getMetadata().getUid().equals(reference.getUid())
                && snapshot.getMetadata().getNamespace().equals(reference.getNamespace());
    }

    private static void checkSize(Order order, String what, long neededBytes) throws RefusalException {
        if (order.sizeBytes() < neededBytes) {
            String asked = Sizes.format(order.sizeBytes());
            throw new RefusalException("%s has %s, which does not fit into %s. Create the claim again with at least %s."
                    .formatted(what, Sizes.format(neededBytes), asked, Sizes.exact(neededBytes)));
        }
    }

    private static RefusalException waiting(String cause) {
        return new RefusalException(cause + ". The claim waits for it, and gets no empty volume instead.");
    }

    private static RefusalException foreign(String what) {
        return new RefusalException(what
                + " belongs to another driver. Create the claim again without a data source, and copy the data in.");
    }
}
