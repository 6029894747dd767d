package io.keelson.operator.claims;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.keelson.authority.PlacementRules;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.kube.objects.RefusalException;
import io.keelson.kube.objects.Topology;
import io.keelson.operator.Manifests;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OrderTest {
    private static final String PLAIN = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}";

    private static PersistentVolumeClaim claim(String spec) {
        return Manifests.read(PersistentVolumeClaim.class, """
                metadata: {name: data, namespace: shop, uid: uid, annotations: {volume.kubernetes.io/selected-node: n2}}
                spec: {%s}""", spec);
    }

    private static Order order(String spec, String classFields) throws RefusalException {
        return Order.of(claim(spec), Manifests.read(StorageClass.class, "metadata: {name: fast}\n%s", classFields));
    }

    @Test
    void theClassAndTheScheduledNodeShapeTheVolume() throws RefusalException {
        Volume volume = order(PLAIN, """
                parameters: {replicas: " 2", minReplicas: "2", nodeSelector: "a.io/rack = r1, storage=true,", diskSelector: "ssd, fast"}""").volume(Optional.empty());

        assertThat(volume.getMetadata().getName()).isEqualTo("pvc-uid");
        assertThat(volume.getMetadata().getAnnotations()).containsEntry("keelson.io/claim", "shop/data");
        var placement = new PlacementRules(Map.of("a.io/rack", "r1", "storage", "true"), List.of("ssd", "fast"), "n2");
        assertThat(volume.getSpec())
                .isEqualTo(new VolumeSpec(new Quantity("1Gi"), 2, 2, placement, null, null, null, null, null));
    }

    @Test
    void thePersistentVolumeFollowsTheSidecarsConventions() throws RefusalException {
        PersistentVolume made = order(PLAIN, "reclaimPolicy: Delete\nmountOptions: [noatime]")
                .persistentVolume(Manifests.authority(1_000_001_536, "a"), Optional.empty(), new Topology(false));

        assertThat(made).isEqualTo(Manifests.read(PersistentVolume.class, """
                metadata:
                  name: pvc-uid
                  annotations: {pv.kubernetes.io/provisioned-by: csi.keelson.io}
                  finalizers: [external-provisioner.volume.kubernetes.io/finalizer]
                spec:
                  storageClassName: fast
                  persistentVolumeReclaimPolicy: Delete
                  mountOptions: [noatime]
                  volumeMode: Filesystem
                  accessModes: [ReadWriteOnce]
                  capacity: {storage: 976564Ki}
                  claimRef: {apiVersion: v1, kind: PersistentVolumeClaim, namespace: shop, name: data, uid: uid}
                  csi: {driver: csi.keelson.io, volumeHandle: pvc-uid/id, fsType: ext4}"""));
    }

    @Test
    void aRetainedBlockVolumeHasNoFilesystemAndNoFinalizer() throws RefusalException {
        PersistentVolume made = order(PLAIN + ", volumeMode: Block", "reclaimPolicy: Retain")
                .persistentVolume(Manifests.authority(4096, "a"), Optional.empty(), new Topology(false));

        assertThat(made.getSpec().getVolumeMode()).isEqualTo("Block");
        assertThat(made.getSpec().getCsi().getFsType()).isNull();
        assertThat(made.getFinalizers()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "1G, Filesystem, ext4, 1000001536",
        "1.5Gi, Filesystem, ext4, 1610612736",
        "1e9, Block, ext4, 1000001536",
        "1181116006400m, Block, ext4, 1181118464",
        "1, Block, xfs, 4096",
        "1Mi, Filesystem, ext4, 16777216",
        "100Mi, Filesystem, XFS, 314572800",
        "16Ti, Block, ext4, 17592186044416"
    })
    void sizesAreRoundedUp(String size, String mode, String filesystem, long bytes) throws RefusalException {
        Order order = order(
                "volumeMode: %s, resources: {requests: {storage: '%s'}}".formatted(mode, size),
                "parameters: {csi.storage.k8s.io/fstype: %s}".formatted(filesystem));

        assertThat(order.volume(Optional.empty()).getSpec().sizeBytes()).isEqualTo(bytes);
    }

    @Test
    void roundingDoesNotBreakALimitThatEqualsTheRequest() throws RefusalException {
        assertThat(order("resources: {requests: {storage: 1G}, limits: {storage: 1G}}", "")
                        .sizeBytes())
                .isEqualTo(1_000_001_536);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            accessModes: [ReadWriteOnce, ReadWriteMany] | with ReadWriteOnce or ReadWriteOncePod
            accessModes: [ReadOnlyMany] | cannot be ReadOnlyMany
            selector: {matchLabels: {a: b}} | without it
            volumeAttributesClassName: gold | without volumeAttributesClassName
            resources: {requests: {storage: 17Ti}} | at most 16Ti
            resources: {requests: {storage: 100Ei}} | at most 16Ti
            resources: {requests: {storage: 500m}} | with M or Mi
            resources: {requests: {storage: 1Mi}, limits: {storage: 2Mi}} | with a higher limit
            """)
    void aClaimThatCannotBeFilledIsToldTheFix(String spec, String fix) {
        assertThatThrownBy(() -> order(spec, ""))
                .isInstanceOf(RefusalException.class)
                .hasMessageContaining(fix);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            parameters: {numberOfReplicas: "3"} | 'numberOfReplicas' is unknown. The parameters are replicas,
            parameters: {replicas: "three"} | from 1 to 7
            parameters: {replicas: "0"} | from 1 to 7
            parameters: {replicas: "12"} | from 1 to 7
            parameters: {replicas: "2", minReplicas: "3"} | from 1 to 2
            parameters: {nodeSelector: "ssd"} | KEY=VALUE
            parameters: {nodeSelector: "a!=b"} | KEY=VALUE
            parameters: {nodeSelector: "a=b,a=c"} | each key once
            parameters: {diskSelector: "type=ssd"} | list of tags
            parameters: {csi.storage.k8s.io/fstype: btrfs} | ext4 or xfs
            """)
    void aBadClassIsNamedWithTheFix(String fields, String fix) {
        assertThatThrownBy(() -> order(PLAIN, fields)).hasMessageContainingAll("StorageClass fast", fix);
    }

    @Test
    void onlyAForeignSourceIsLeftToAPopulator() {
        assertThat(DataSources.populatedFrom(claim("dataSourceRef: {apiGroup: a.io, kind: Image, name: b}")))
                .contains("Image");
        assertThat(DataSources.populatedFrom(claim("dataSourceRef: {kind: PersistentVolumeClaim, name: b}")))
                .isEmpty();
    }
}
