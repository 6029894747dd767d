package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.PlacementRules;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.NodeFacts.DiskFacts;
import io.keelson.authority.plan.Plan.ConditionType;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PlacementRulesTest {
    @Test
    void thePreferredNodeGetsTheFirstReplica() {
        var scene = new Scene(4);
        scene.placement = new PlacementRules(Map.of(), List.of(), "n4");

        scene.settle();

        assertThat(scene.voterNodes()).containsExactly("n4", "n1", "n2");
    }

    @Test
    void replicasGoOnlyToSelectedNodesAndDisks() {
        var scene = new Scene(4);
        var ssd = new DiskFacts("ssd", List.of("ssd", "fast"), 1L << 36, 1L << 36, 0, List.of());
        for (String node : List.of("n2", "n3", "n4")) {
            scene.node(node, "", Scene.disk("big", 1L << 40), ssd);
        }
        List.of("n1", "n2", "n3").forEach(node -> scene.label(node, Map.of("rack", "a", "other", "b")));
        scene.label("n4", Map.of("rack", "b"));
        scene.placement = new PlacementRules(Map.of("rack", "a"), List.of("ssd"), "n4");

        scene.settle();

        assertThat(scene.voterNodes()).containsExactly("n2", "n3");
        assertThat(scene.authority.members()).allMatch(member -> member.disk().equals("ssd"));
        assertThat(scene.notice(ConditionType.PLACED).message()).contains("a disk tagged ssd and the labels rack=a");
    }

    @Test
    void aClosedDiskKeepsItsReplicaAndGetsNoNewOne() {
        var scene = new Scene(4);
        var closed = new DiskFacts("d", List.of(PlacementRules.CLOSED_TAG), 1L << 40, 1L << 40, 0, List.of());
        scene.node("n1", "", closed);
        scene.node("n2", "", Scene.disk("d", 1L << 40));
        scene.attachTo = "n1";
        scene.settle();

        scene.node("n2", "", closed);
        scene.settle();

        assertThat(scene.voterNodes()).containsExactlyInAnyOrder("n2", "n3", "n4");
    }

    @Test
    void aNodeWithoutDisksAttachesAndIsNotCalledFull() {
        var scene = new Scene(3);
        scene.node("n1", "");
        scene.attachTo = "n1";

        assertThat(scene.settle().attachmentServing()).isTrue();

        assertThat(scene.voterNodes()).containsExactly("n2", "n3");
        assertThat(scene.notice(ConditionType.PLACED).reason()).isEqualTo(Reason.TOO_FEW_NODES);
    }
}
