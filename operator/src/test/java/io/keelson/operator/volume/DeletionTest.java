package io.keelson.operator.volume;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.keelson.authority.Authority;
import io.keelson.authority.plan.LineageRequest;
import io.keelson.authority.plan.VolumeRequest;
import io.keelson.crds.Replica;
import io.keelson.crds.Volume;
import io.keelson.operator.Samples;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeletionTest {
    private final Authority authority = Samples.authority("id", 1, "a", "b");
    private final Volume volume = Samples.deleted(Samples.volume(authority, false));
    private final List<Replica> replicas = Samples.replicas(authority);

    private static VolumeRequest request(Volume volume, List<Replica> replicas, boolean meant, boolean held) {
        return Requests.of(volume, replicas, meant, held, _ -> Optional.empty(), LineageRequest.NONE, _ -> List.of());
    }

    @Test
    void deletingACrdAsksForNothingToBeDeleted() {
        replicas.forEach(Samples::deleted);
        assertThat(request(volume, replicas, true, false).deleting()).isTrue();
        assertThat(request(volume, replicas, true, false).replicaRequests().values())
                .containsOnly(VolumeRequest.ReplicaRequest.DELETE);

        assertThat(request(volume, replicas, false, false).deleting()).isFalse();
        assertThat(request(volume, replicas, false, false).replicaRequests().values())
                .containsOnly(VolumeRequest.ReplicaRequest.NONE);
    }

    @Test
    void aPersistentVolumeHoldsTheDeletionBack() {
        assertThat(request(volume, replicas, true, true).deleting()).isFalse();
    }

    @Test
    void theDeletionWaitsUntilEveryStoreCanBeGivenItsOrder() {
        assertThat(request(volume, replicas.subList(0, 1), true, false).deleting())
                .isFalse();
    }

    @Test
    void aGrantedDeletionIsNotTakenBackByAnAttachment() {
        VolumeRequest request = request(Samples.deleted(Samples.volume(authority, true)), List.of(), true, true);
        assertThat(request.deleting()).isTrue();
        assertThat(request.attachTo()).isNull();
    }

    @Test
    void aReplicaOfAnEarlierVolumeWithTheSameNameAsksForNothing() {
        Replica earlier = Samples.deleted(
                Samples.replicas(Samples.authority("earlier", 1, "a")).getFirst());
        assertThat(request(volume, List.of(earlier), true, false).replicaRequests())
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "csi.keelson.io, demo, true",
        "csi.keelson.io, id, true",
        "csi.keelson.io, other/id, true",
        "csi.keelson.io, demo-2, false",
        "other.example, demo, false"
    })
    void aPersistentVolumeNamesAVolumeByNameOrId(String driver, String handle, boolean names) {
        var persistentVolume = new PersistentVolumeBuilder()
                .withNewSpec()
                .withNewCsi()
                .withDriver(driver)
                .withVolumeHandle(handle)
                .endCsi()
                .endSpec()
                .build();
        assertThat(Requests.names(persistentVolume, volume)).isEqualTo(names);
    }
}
