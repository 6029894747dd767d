package io.keelson.kube;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.keelson.crds.Names;
import io.keelson.crds.Replica;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Handles;
import java.net.HttpURLConnection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/// Takes Keelson's finalizers off, so that nothing waits for an operator that is gone. It orders no store deleted,
/// and the next operator puts them back.
///
/// An object whose deletion was under way goes with its finalizer. A copy that says so takes its place, so the next
/// operator finishes the deletion, and a deleted volume keeps its snapshots until then.
public record Release(KubernetesClient client) {
    private static final int WRITES_AT_ONCE = 8;
    private static final Set<String> OURS =
            Set.of(Names.FINALIZER, Names.PROVISIONER_FINALIZER, Names.ATTACHER_FINALIZER);

    /// Returns how many objects had a finalizer. Call it until that is none: a write can lose a race.
    public int sweep() {
        return sweep(Volume.class, _ -> true, Release::standIn)
                + sweep(Snapshot.class, _ -> true, Release::standIn)
                + sweep(Replica.class, _ -> true, Release::standIn)
                + sweep(PersistentVolume.class, found -> Handles.of(found).isPresent(), _ -> Optional.empty())
                + sweep(
                        VolumeAttachment.class,
                        found -> Names.CSI_DRIVER.equals(found.getSpec().getAttacher()),
                        _ -> Optional.empty());
    }

    /// The copies that stand for a deletion.
    public List<HasMetadata> standIns() {
        return Stream.of(list(Volume.class), list(Snapshot.class), list(Replica.class))
                .<HasMetadata>flatMap(List::stream)
                .filter(Release::isStandIn)
                .toList();
    }

    public static boolean isStandIn(HasMetadata object) {
        Map<String, String> annotations = object.getMetadata().getAnnotations();
        return annotations != null && annotations.containsKey(Names.DELETED_ANNOTATION);
    }

    private <T extends HasMetadata> int sweep(Class<T> kind, Predicate<T> concerned, Function<T, Optional<T>> standIn) {
        return list(kind).stream()
                .filter(concerned)
                .filter(object -> object.getFinalizers().stream().anyMatch(OURS::contains))
                .gather(Gatherers.mapConcurrent(WRITES_AT_ONCE, object -> release(object, standIn)))
                .toList()
                .size();
    }

    private <T extends HasMetadata> List<T> list(Class<T> kind) {
        try {
            return Api.list(client.resources(kind));
        } catch (KubernetesClientException failure) {
            if (failure.getCode() == HttpURLConnection.HTTP_NOT_FOUND) {
                return List.of();
            }
            throw failure;
        }
    }

    private <T extends HasMetadata> boolean release(T object, Function<T, Optional<T>> standIn) {
        Optional<T> next = object.isMarkedForDeletion()
                ? standIn.apply(object).filter(_ -> !Api.definitionGoing(client, object.getClass()))
                : Optional.empty();
        List<String> others = object.getFinalizers().stream()
                .filter(finalizer -> !OURS.contains(finalizer))
                .toList();
        return Api.unlessRaceLost(() -> {
            Api.setFinalizers(client, object, others);
            next.ifPresent(copy -> client.resource(copy).create());
        });
    }

    /// Once its deletion is granted, its Replicas carry all that is left to do.
    private static Optional<Volume> standIn(Volume deleted) {
        return deleted.id()
                .filter(_ -> !deleted.released() && !deleted.recovering())
                .map(id -> copy(deleted, new Volume(), deleted.getSpec().recovering(id)));
    }

    private static Optional<Snapshot> standIn(Snapshot deleted) {
        return Optional.of(copy(deleted, new Snapshot(), deleted.getSpec()))
                .filter(_ -> deleted.statusOrEmpty().volumeId() != null);
    }

    private static Optional<Replica> standIn(Replica deleted) {
        return Optional.of(copy(deleted, new Replica(), deleted.getSpec()))
                .filter(_ -> !deleted.statusOrEmpty().storeDeleted());
    }

    private static <S, T extends CustomResource<S, ?>> T copy(T deleted, T blank, S spec) {
        ObjectMeta metadata = deleted.getMetadata();
        blank.setMetadata(new ObjectMetaBuilder()
                .withName(metadata.getName())
                .withLabels(metadata.getLabels())
                .withAnnotations(metadata.getAnnotations())
                .addToAnnotations(Names.DELETED_ANNOTATION, metadata.getDeletionTimestamp())
                .build());
        blank.setSpec(spec);
        return blank;
    }
}
