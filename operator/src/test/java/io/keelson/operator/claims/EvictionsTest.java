package io.keelson.operator.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.keelson.authority.Authority;
import io.keelson.crds.StorageNode;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EvictionsTest {
    private static final Instant LOST = Instant.parse("2027-01-02T00:00:00Z");
    private static final String DATA = "{name: data, persistentVolumeClaim: {claimName: ours-data}}";
    private static final String LOGS = "{name: logs, persistentVolumeClaim: {claimName: ours-logs}}";
    private static final String OPT_OUT = "annotations: {keelson.io/evict-on-node-loss: 'false'}";

    private static Tenant tenant(String name, String metadata, String... volumes) {
        Pod pod = Manifests.read(Pod.class, """
                metadata: {name: %s, namespace: shop, creationTimestamp: '2027-01-01T00:00:00Z', %s}
                spec: {volumes: [%s]}
                status: {phase: Running}""", name, metadata, String.join(", ", volumes));
        return Tenant.of(pod, claim -> Optional.of(claim).filter(key -> key.startsWith("shop/ours-")));
    }

    private static Collection<String> reasons(Witnesses witnesses, Tenant... tenants) {
        return Evictions.staying(List.of(tenants), LOST, _ -> witnesses).values();
    }

    @Test
    void aPodWithOnlyOurVolumesAndDisposableOnesGoes() {
        Tenant tenant = tenant(
                "ours",
                "",
                DATA,
                "{name: scratch, ephemeral: {}}",
                "{name: a, emptyDir: {}}",
                "{name: b, projected: {}}");

        assertThat(tenant.volumes()).containsExactly("shop/ours-data", "shop/ours-scratch");
        assertThat(reasons(Witnesses.GONE, tenant)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "persistentVolumeClaim: {claimName: theirs}",
                "nfs: {}",
                "csi: {}",
                "hostPath: {}",
                "ephemeral: {}"
            })
    void aPodWithAVolumeThatCannotBeFencedStays(String source) {
        assertThat(reasons(Witnesses.GONE, tenant("db", "", DATA, "{name: other, " + source + "}")))
                .containsExactly("Keelson cannot fence its volume other");
    }

    @ParameterizedTest
    @ValueSource(strings = {OPT_OUT, "labels: {keelson.io/evict-on-node-loss: never}"})
    void aPodThatOptsOutStays(String metadata) {
        assertThat(reasons(Witnesses.GONE, tenant("db", metadata, DATA)))
                .singleElement()
                .asString()
                .contains("opts out");
    }

    @Test
    void aPodStaysUnlessTheWitnessesAgree() {
        assertThat(reasons(Witnesses.STILL_ANSWERS, tenant("db", "", DATA))).hasSize(1);
        assertThat(reasons(Witnesses.TOO_FEW, tenant("db", "", DATA))).hasSize(1);
    }

    @Test
    void aPodThatWasPutOnALostNodeIsNotEvictedAgainAndAgain() {
        Tenant late = tenant("db", "", DATA);
        late.pod().getMetadata().setCreationTimestamp(LOST.plusSeconds(1).toString());
        late.pod().getStatus().setPhase("Pending");

        assertThat(reasons(Witnesses.GONE, late)).hasSize(1);
    }

    @Test
    void aRunningPodGoesThoughTheClockThatMadeItWasAhead() {
        Tenant running = tenant("db", "", DATA);
        running.pod().getMetadata().setCreationTimestamp("2028-01-01T00:00:00Z");

        assertThat(reasons(Witnesses.GONE, running)).isEmpty();
    }

    @Test
    void podsThatShareVolumesStayTogether() {
        assertThat(reasons(
                        Witnesses.GONE, tenant("c", "", LOGS), tenant("b", "", DATA, LOGS), tenant("a", OPT_OUT, DATA)))
                .hasSize(3);
        assertThat(reasons(Witnesses.GONE, tenant("c", "", LOGS), tenant("a", OPT_OUT, DATA)))
                .hasSize(1);
    }

    @Test
    void aPodThatSharesAVolumeWithAnEvictedOneGoesTooEvenIfItOptsOut() {
        Tenant evicted = tenant("a", "", DATA);
        evicted.pod()
                .getStatus()
                .setConditions(List.of(new PodConditionBuilder()
                        .withType(Tenant.DISRUPTION)
                        .withStatus("True")
                        .withReason(Tenant.REASON)
                        .build()));
        Tenant direct = tenant("b", OPT_OUT, DATA, LOGS);
        Tenant indirect = tenant("c", "", LOGS);

        assertThat(Evictions.draggedAlong(List.of(indirect, direct, evicted))).containsExactly(direct, indirect);
        assertThat(Evictions.draggedAlong(List.of(indirect, evicted))).isEmpty();
    }

    /// A letter for each voter besides the lost node `a`: it has lost `a`, reaches it, or is silent itself.
    @ParameterizedTest
    @CsvSource({
        "LL, GONE",
        "LR, STILL_ANSWERS",
        "LLLR, STILL_ANSWERS",
        "LS, TOO_FEW",
        "SS, TOO_FEW",
        "'', TOO_FEW",
        "L, GONE",
        "LLLS, GONE"
    })
    void aNodeIsGoneWhenAFenceQuorumHasLostItAndNobodyReachesIt(String others, Witnesses verdict) {
        var nodes = new TreeMap<>(Map.of("a", storageNode('R')));
        others.chars().forEach(state -> nodes.put("n" + nodes.size(), storageNode(state)));
        Authority authority = Manifests.authority(4096, nodes.keySet().toArray(String[]::new));

        assertThat(Witnesses.of("a", authority, name -> Optional.of(nodes.get(name))))
                .isEqualTo(verdict);
    }

    private static StorageNode storageNode(int state) {
        return Manifests.read(
                StorageNode.class,
                "status: {unreachablePeers: [%s], conditions: [{type: Ready, status: '%s'}]}",
                state == 'R' ? "" : "a",
                state == 'S' ? "False" : "True");
    }
}
