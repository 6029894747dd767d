package io.keelson.crds;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory;
import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.authority.Proposal;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.SnapshotReport;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.Plan;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class MappingTest {
    /// No two fields have the same value, so a swap shows.
    private static final Authority AUTHORITY = new Authority(
            1,
            "cluster",
            "volume-id",
            "demo",
            2,
            new Authority.Spec(1L << 40, 3, 4, "space/claim", null),
            5,
            new Authority.Primary("a", "node-a", "run-1"),
            List.of(
                    new Authority.Member("a", "node-a", "disk-a", "store-a", true, "b"),
                    new Authority.Member("b", "node-b", "disk-b", null, false, null)),
            List.of("a"),
            6,
            7,
            new Authority.Attachment("attachment", "node-c", "run-2"),
            List.of(new Authority.Retirement("old", "a", "asked", "2027-01-01T00:00:00Z")),
            8,
            new Memory(
                    new Memory.Election(9, "target", List.of("shunned")),
                    new Memory.Backoff(10, 11),
                    new Memory.Backoff(12, 13),
                    "lapsed",
                    new SalvageOrder("refused", 14),
                    15,
                    List.of("chosen"),
                    Map.of("b", 16L),
                    List.of("trial"),
                    List.of("moved"),
                    new Ancestry("0123abcd", 25)),
            new Lineage(
                    17,
                    List.of(new Lineage.Snapshot(18, "nightly", true, Lineage.State.TAKEN, 19, 20, 21)),
                    List.of(new Lineage.Grant("reader-id", "reader", 22, List.of("node-d"))),
                    new Lineage.Origin("source-id", "source", "weekly", 23, 24, "node-e", List.of("node-f"), true),
                    true));

    private final KubernetesSerialization json = new KubernetesSerialization();

    @Test
    void anAuthoritySurvivesTheApiServer() {
        var plan = new Plan(
                AUTHORITY,
                Plan.Phase.DEGRADED,
                Map.of("a", Plan.ReplicaPhase.IN_SYNC, "b", Plan.ReplicaPhase.REBUILDING),
                List.of(),
                List.of(),
                Map.of(),
                List.of(),
                false,
                true,
                null,
                null);
        var volume = new Volume();
        volume.getMetadata().setName("demo");
        volume.setStatus(VolumeStatus.of(plan, 1, List.of(), "nbd+unix:///demo"));

        Volume read = json.clone(volume);

        assertThat(read.authority()).contains(AUTHORITY);
        assertThat(read.getStatus()).isEqualTo(volume.getStatus());
        assertThat(read.getStatus().inSync()).isEqualTo(1);
    }

    @ParameterizedTest
    @EnumSource
    void aReportSurvivesTheApiServer(StoreState state) {
        Map<String, PeerState> peers =
                Arrays.stream(PeerState.values()).collect(Collectors.toMap(PeerState::name, peer -> peer));
        var report = new ReplicaReport(
                "volume-id",
                "a",
                "run",
                state,
                "detail",
                "store",
                1,
                16,
                new Position(2, 3),
                true,
                4,
                5,
                6,
                true,
                new ReplicaReport.Leadership(
                        7,
                        true,
                        peers,
                        new Proposal(8, 9, List.of("a", "b")),
                        new SnapshotReport(
                                List.of(new SnapshotReport.Held(10, 11, 12, 13)), 14, 15, true, 16, "no source")));
        Replica replica = Replica.of(AUTHORITY, AUTHORITY.members().getFirst());
        replica.setStatus(new Replica.Status(null, null, null, null, StoreReport.of(report), false, false, null));

        assertThat(json.clone(replica).report()).contains(report);
    }

    @Test
    void everyPhaseOfThePlannerHasItsWord() {
        assertThat(Replica.Phase.values())
                .extracting(Enum::name)
                .containsExactlyElementsOf(Arrays.stream(Plan.ReplicaPhase.values())
                        .map(Words::camelCase)
                        .toList());
        assertThat(VolumeStatus.Phase.values())
                .extracting(Enum::name)
                .containsExactlyElementsOf(
                        Arrays.stream(Plan.Phase.values()).map(Words::camelCase).toList());
    }

    @ParameterizedTest
    @CsvSource({"1G, 1000000000", "1.5Gi, 1610612736", ".5Ki, 512", "1.1Ki, 1127", "17592186044416, 17592186044416"})
    void aSizeIsReadAsPeopleWriteIt(String size, long bytes) {
        assertThat(json.unmarshal("size: " + size, VolumeSpec.class).sizeBytes())
                .isEqualTo(bytes);
    }

    @Test
    void aLongNodeNameStillGivesItsOwnLabel() {
        assertThat(Names.nodeLabel("node-1")).isEqualTo("node-1");
        assertThat(Names.nodeLabel("n".repeat(100) + "1"))
                .hasSizeLessThan(64)
                .isNotEqualTo(Names.nodeLabel("n".repeat(100) + "2"));
    }
}
