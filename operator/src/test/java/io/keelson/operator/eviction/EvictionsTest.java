package io.keelson.operator.eviction;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.keelson.authority.Authority;
import io.keelson.crds.StorageNode;
import io.keelson.operator.Manifests;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.eviction.Evictions.PeerVerdict;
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

    private static VolumeUser user(String name, String metadata, String... volumes) {
        Pod pod = Manifests.read(Pod.class, """
                metadata: {name: %s, namespace: shop, creationTimestamp: '2027-01-01T00:00:00Z', %s}
                spec: {volumes: [%s]}
                status: {phase: Running}""", name, metadata, String.join(", ", volumes));
        return VolumeUser.of(pod, claim -> Optional.of(claim).filter(key -> key.startsWith("shop/ours-")));
    }

    private static Collection<String> reasons(PeerVerdict verdict, VolumeUser... users) {
        return Evictions.staying(List.of(users), LOST, _ -> verdict).values();
    }

    @Test
    void aPodWithOnlyOurVolumesAndDisposableOnesGoes() {
        VolumeUser user = user(
                "ours",
                "",
                DATA,
                "{name: scratch, ephemeral: {}}",
                "{name: a, emptyDir: {}}",
                "{name: b, projected: {}}");

        assertThat(user.volumes()).containsExactly("shop/ours-data", "shop/ours-scratch");
        assertThat(reasons(PeerVerdict.GONE, user)).isEmpty();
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
        assertThat(reasons(PeerVerdict.GONE, user("db", "", DATA, "{name: other, " + source + "}")))
                .containsExactly("Keelson cannot fence its volume other");
    }

    @ParameterizedTest
    @ValueSource(strings = {OPT_OUT, "labels: {keelson.io/evict-on-node-loss: never}"})
    void aPodThatOptsOutStays(String metadata) {
        assertThat(reasons(PeerVerdict.GONE, user("db", metadata, DATA)))
                .singleElement()
                .asString()
                .contains("opts out");
    }

    @Test
    void aPodStaysUnlessTheWitnessesAgree() {
        assertThat(reasons(PeerVerdict.STILL_ANSWERS, user("db", "", DATA))).hasSize(1);
        assertThat(reasons(PeerVerdict.TOO_FEW, user("db", "", DATA))).hasSize(1);
    }

    @Test
    void aPodThatWasPutOnALostNodeIsNotEvictedAgainAndAgain() {
        VolumeUser late = user("db", "", DATA);
        late.pod().getMetadata().setCreationTimestamp(LOST.plusSeconds(1).toString());
        late.pod().getStatus().setPhase("Pending");

        assertThat(reasons(PeerVerdict.GONE, late)).hasSize(1);
    }

    @Test
    void aRunningPodGoesThoughTheClockThatMadeItWasAhead() {
        VolumeUser running = user("db", "", DATA);
        running.pod().getMetadata().setCreationTimestamp("2028-01-01T00:00:00Z");

        assertThat(reasons(PeerVerdict.GONE, running)).isEmpty();
    }

    @Test
    void podsThatShareVolumesStayTogether() {
        assertThat(reasons(PeerVerdict.GONE, user("c", "", LOGS), user("b", "", DATA, LOGS), user("a", OPT_OUT, DATA)))
                .hasSize(3);
        assertThat(reasons(PeerVerdict.GONE, user("c", "", LOGS), user("a", OPT_OUT, DATA)))
                .hasSize(1);
    }

    @Test
    void aPodThatSharesAVolumeWithAnEvictedOneGoesTooEvenIfItOptsOut() {
        VolumeUser evicted = user("a", "", DATA);
        evicted.pod()
                .getStatus()
                .setConditions(List.of(new PodConditionBuilder()
                        .withType(Conditions.DISRUPTION)
                        .withStatus("True")
                        .withReason(VolumeUser.REASON)
                        .build()));
        VolumeUser direct = user("b", OPT_OUT, DATA, LOGS);
        VolumeUser indirect = user("c", "", LOGS);

        assertThat(Evictions.sharingWithMarked(List.of(indirect, direct, evicted)))
                .containsExactly(direct, indirect);
        assertThat(Evictions.sharingWithMarked(List.of(indirect, evicted))).isEmpty();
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
    void aNodeIsGoneWhenAFenceQuorumHasLostItAndNobodyReachesIt(String others, PeerVerdict verdict) {
        var nodes = new TreeMap<>(Map.of("a", storageNode('R')));
        others.chars().forEach(state -> nodes.put("n" + nodes.size(), storageNode(state)));
        Authority authority = Manifests.authority(4096, nodes.keySet().toArray(String[]::new));

        assertThat(PeerVerdict.of("a", authority, name -> Optional.of(nodes.get(name))))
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
