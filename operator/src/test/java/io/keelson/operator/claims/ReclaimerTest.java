package io.keelson.operator.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.keelson.authority.VolumeHandle;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Handles;
import io.keelson.operator.Manifests;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReclaimerTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Delete | Released | name: a | true
            Retain | Released | name: a | false
            Delete | Bound | name: a | false
            Delete | Available | name: a | false
            Delete | Released | deletionTimestamp: now | false
            Delete | Released | deletionTimestamp: now, finalizers: [external-provisioner.volume.kubernetes.io/finalizer] | true
            """)
    void dataGoesOnlyWhenReleasedUnderTheDeletePolicy(String policy, String phase, String metadata, boolean goes) {
        var persistentVolume = Manifests.read(
                PersistentVolume.class,
                "metadata: {%s}\nspec: {persistentVolumeReclaimPolicy: %s}\nstatus: {phase: %s}",
                metadata,
                policy,
                phase);

        assertThat(Reclaimer.ordersDeletion(persistentVolume)).isEqualTo(goes);
    }

    @ParameterizedTest
    @CsvSource({"demo, true", "demo/id, true", "demo/earlier, false", "demo/, false", "other/id, false", "id, false"})
    void aHandleWithAnIdMeansNoLaterVolumeOfThatName(String handle, boolean means) {
        var volume = Manifests.read(Volume.class, "metadata: {name: demo}\nstatus: {authority: {volumeId: id}}");

        assertThat(Handles.means(VolumeHandle.parse(handle), volume)).isEqualTo(means);
    }
}
