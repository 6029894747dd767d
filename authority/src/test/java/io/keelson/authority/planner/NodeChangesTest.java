package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.plan.NodeOrders;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/// Nodes that are cordoned or deleted.
class NodeChangesTest {
    private static final NodeOrders DELETED = new NodeOrders(NodeOrders.Use.OPEN, Map.of(), List.of(), true, true);
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final Scene scene = Scene.healthy(5, 3);

    @Test
    void aPrimaryLeavesACordonedNodeUnlessItsClientIsThere() {
        scene.cordon("n1");
        scene.cordon("n2");
        assertThat(scene.run(MINUTE).authority().epoch()).isOne();

        scene.attachTo = "n4";
        scene.run(MINUTE);
        assertThat(scene.primaryNode()).isEqualTo("n3");

        scene.orders.remove("n1");
        scene.cordon("n3");
        scene.run(MINUTE);
        assertThat(scene.primaryNode()).isEqualTo("n1");

        scene.cordon("n1");
        long epoch = scene.authority.epoch();
        assertThat(scene.run(Duration.ofHours(1)).authority().epoch()).isEqualTo(epoch);
    }

    @Test
    void aPromotionWaitsWhileItsNodeIsCordoned() {
        scene.promoted = scene.on("n2").replica();
        scene.run(MINUTE);

        scene.cordon("n2");
        scene.run(MINUTE);
        assertThat(scene.primaryNode()).isEqualTo("n1");
        assertThat(scene.notice(ConditionType.ACCEPTED).message()).contains("cordoned");

        scene.orders.clear();
        scene.run(MINUTE);
        assertThat(scene.primaryNode()).isEqualTo("n2");
    }

    @Test
    void aCordonedNodeIsTheLastChoiceForAReplica() {
        scene.cordon("n4");
        scene.replicas = 5;

        scene.settle();

        assertThat(scene.memberNodes()).endsWith("n5", "n4");
    }

    @Test
    void aDeletedNodeIsReplacedSoonButNotWhileItsAgentRuns() {
        scene.orders.put("n2", DELETED);
        scene.nodes.remove("n3");
        assertThat(scene.run(Duration.ofHours(1)).authority().retired()).isEmpty();

        scene.lose("n2");
        assertThat(scene.run(Duration.ofSeconds(14)).authority().retired()).isEmpty();
        assertThat(scene.run(Duration.ofSeconds(1)).phase()).isEqualTo(Phase.HEALTHY);
        scene.kill("n3");

        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.voterNodes()).containsExactly("n1", "n4", "n5");
    }

    @Test
    void deletedNodesAreNoOutage() {
        var wide = Scene.healthy(7, 3);
        for (String node : List.of("n2", "n5", "n6", "n7")) {
            wide.lose(node);
            wide.orders.put(node, DELETED);
        }

        wide.run(MINUTE);

        assertThat(wide.voterNodes()).containsExactly("n1", "n3", "n4");
    }
}
