package io.keelson.cli.recover;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.fabric8.kubernetes.api.model.storage.VolumeAttachment;
import io.keelson.authority.Authority;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory;
import io.keelson.cli.recover.Finding.State;
import io.keelson.crds.HeldVolume;
import io.keelson.crds.Names;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Setup;
import io.keelson.kube.objects.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RecoveryPlannerTest {
    private static final String CLAIM = "shop/data";

    private final List<HeldVolumeReport> reports = new ArrayList<>();
    private final List<HasMetadata> objects = new ArrayList<>();

    @Test
    void ofTwoLostVolumesWithOneNameNeitherIsGuessedAt() {
        hold("first", null);
        hold("second", null);

        assertThat(findings()).extracting(Finding::state).containsExactly(State.Blocked, State.Blocked);
        assertThat(findings("second")).extracting(Finding::state).containsExactly(State.Found);
    }

    @Test
    void aVolumeWithNoAuthorityIsFilledInAndOneWithAnAuthorityIsLeftAlone() {
        hold("old", null);
        objects.add(read(Volume.class, "{metadata: {name: demo}, spec: {size: 2Gi, replicas: 1}}"));
        assertThat(written(Volume.class).soughtId()).contains("old");

        objects.clear();
        objects.add(serving("new", null, false));
        assertThat(findings()).singleElement().satisfies(finding -> {
            assertThat(finding.writes()).isEmpty();
            assertThat(finding.message()).contains("untouched", "recover old --name NAME");
        });
    }

    @Test
    void aClaimsVolumeStaysAttachedOnlyIfItsVolumeAttachmentIsStillThere() {
        hold("id", CLAIM);
        assertThat(written(Volume.class).getSpec().attachTo()).isNull();

        objects.add(read(VolumeAttachment.class, """
                {metadata: {name: csi-1, uid: u}, spec: {nodeName: a}, status: {attachmentMetadata: {volumeId: id}}}"""));
        Volume volume = written(Volume.class);
        assertThat(volume.getSpec().attachTo()).isEqualTo("a");
        assertThat(volume.getMetadata().getAnnotations()).containsEntry(Names.HOLDER_ANNOTATION, "csi-1/u");
    }

    @Test
    void aPersistentVolumeKeepsItsPodsToTheNodesThatCanAttachAndThatItsClassAllows() {
        objects.add(serving("current", binding(false), true));
        objects.add(read(StorageClass.class, """
                {metadata: {name: keelson}, allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]}"""));

        assertThat(written(PersistentVolume.class)
                        .getSpec()
                        .getNodeAffinity()
                        .getRequired()
                        .getNodeSelectorTerms())
                .flatExtracting(NodeSelectorTerm::getMatchExpressions)
                .extracting(each -> each.getKey() + each.getValues())
                .containsExactly("zone[a]", Topology.ATTACHABLE + "[true]");
    }

    @Test
    void aClaimThatHadBeenDeletedGetsNoPersistentVolumeAndContestsNone() {
        objects.add(serving("kept", binding(true), true));
        assertThat(findings()).extracting(Finding::state).containsExactly(State.Recovered);

        objects.add(serving("current", binding(false), true));
        assertThat(written(PersistentVolume.class).getSpec().getCsi().getVolumeHandle())
                .isEqualTo("current/current");
    }

    @Test
    void twoVolumesOfOneClaimAreLeftToAPerson() {
        objects.add(serving("one", binding(false), true));
        objects.add(serving("two", binding(false), true));

        assertThat(findings()).extracting(Finding::state).containsExactly(State.Blocked, State.Blocked);
        assertThat(findings("two")).extracting(Finding::state).containsExactly(State.Found);
    }

    @Test
    void withNoBindingTheClaimDecidesAndOneThatOutlivedItsPersistentVolumeGetsItBack() {
        objects.add(serving("id", null, true));
        objects.add(read(PersistentVolumeClaim.class, """
                {metadata: {namespace: shop, name: data, uid: u},
                 spec: {volumeName: id, volumeMode: Block, storageClassName: fast, accessModes: [ReadWriteOncePod]}}"""));

        var spec = written(PersistentVolume.class).getSpec();

        assertThat(List.of(
                        spec.getVolumeMode(),
                        spec.getStorageClassName(),
                        spec.getClaimRef().getUid()))
                .containsExactly("Block", "fast", "u");
    }

    @Test
    void aClaimThatWasMadeAgainFirstIsPointedOut() {
        objects.add(serving("id", binding(false), true));
        objects.add(written(PersistentVolume.class));
        objects.add(read(
                PersistentVolumeClaim.class, "{metadata: {namespace: shop, name: data}, spec: {volumeName: empty}}"));

        assertThat(findings()).singleElement().satisfies(finding -> {
            assertThat(finding.state()).isEqualTo(State.Blocked);
            assertThat(finding.message()).contains("delete the claim and apply it again");
        });
    }

    @Test
    void aNodeThatMayHoldMoreIsNamed() {
        objects.add(read(StorageNode.class, "{metadata: {name: down}}"));
        objects.add(read(StorageNode.class, """
                {metadata: {name: newer}, status: {conditions: [{type: Ready, status: "True"}],
                 heldVolumes: [{volumeId: id, authority: '{"unknown": 1}'}]}}"""));

        var state = new ClusterState(
                all(StorageNode.class),
                Map.of(),
                Map.of(),
                Map.of(),
                Map.of(),
                Map.of(),
                Map.of(),
                Map.of(),
                new Topology(false));

        assertThat(state.doubts())
                .satisfiesExactly(
                        doubt -> assertThat(doubt).startsWith("down is not ready"),
                        doubt -> assertThat(doubt).startsWith("newer holds a volume that this plugin cannot read"));
    }

    private static String binding(boolean released) {
        var binding = new Setup.Binding("keelson", "Filesystem", "xfs", List.of("ReadWriteOnce"), List.of(), released);
        return new Setup(binding, null, false).text();
    }

    private void hold(String id, String claim) {
        var authority = new Authority(
                1,
                "cluster",
                id,
                "demo",
                5,
                new Authority.Spec(1 << 30, 1, 1, claim, null),
                1,
                null,
                List.of(new Authority.Member(id + "-r1", "a", "disk", "store", false, null)),
                List.of(id + "-r1"),
                1,
                1,
                new Authority.Attachment("attachment", "a", null),
                List.of(),
                2,
                Memory.EMPTY,
                Lineage.NONE);
        reports.add(new HeldVolumeReport("a", id, 0, authority, authority.voters()));
    }

    /// One that was recovered is named after its ID.
    private static Volume serving(String id, String setup, boolean recovered) {
        return read(Volume.class, """
                metadata: {name: %s}
                spec: {size: 1Gi, recover: %s}
                status:
                  conditions: [{type: Ready, status: "True", reason: Serving, message: ""}]
                  authority:
                    volumeId: %s
                    granted: {sizeBytes: 4096, claim: %s, setup: %s}
                    memory: {election: {}, failovers: {}, handovers: {}}
                """.formatted(
                        recovered ? id : "demo",
                        recovered ? "{volumeId: " + id + "}" : "null",
                        id,
                        CLAIM,
                        setup == null ? "null" : "'" + setup + "'"));
    }

    private static <T> T read(Class<T> type, String yaml) {
        return Api.serialization().unmarshal("---\n" + yaml, type);
    }

    private <T extends HasMetadata> T written(Class<T> type) {
        return type.cast(assertThat(findings().stream().flatMap(finding -> finding.writes().stream()))
                .singleElement()
                .actual());
    }

    private List<Finding> findings(String... chosen) {
        String held = Api.serialization().asJson(HeldVolume.of(reports));
        StorageNode node = read(StorageNode.class, "{metadata: {name: a}, status: {heldVolumes: %s}}".formatted(held));
        var state = new ClusterState(
                Map.of("a", node),
                all(Volume.class),
                Map.of(),
                all(PersistentVolume.class),
                all(PersistentVolumeClaim.class),
                all(VolumeAttachment.class),
                all(StorageClass.class),
                Map.of(),
                new Topology(true));
        return new RecoveryPlanner(state, new RecoveryRequest(List.of(chosen), "default", null, false, false))
                .report()
                .volumes();
    }

    private <T extends HasMetadata> Map<String, T> all(Class<T> type) {
        return ClusterState.byKey(
                objects.stream().filter(type::isInstance).map(type::cast).toList());
    }
}
