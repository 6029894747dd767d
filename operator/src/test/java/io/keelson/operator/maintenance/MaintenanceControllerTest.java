package io.keelson.operator.maintenance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.keelson.crds.Maintenance;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.operator.MockClusterTest;
import io.keelson.operator.Samples;
import io.keelson.operator.cluster.Conditions;
import io.keelson.operator.cluster.LatestPlans;
import org.junit.jupiter.api.Test;

class MaintenanceControllerTest extends MockClusterTest {
    private final LatestPlans plans = new LatestPlans(view.volumes, clock);

    @Test
    void anEvacuationIsJudgedOnlyOnceEveryVolumeHasAPlan() {
        Volume volume = create(demo());
        StorageNode node = storageNode("d", "");
        patch(node, "{\"spec\": {\"use\": {\"node\": \"Evacuate\"}}}");
        start(new MaintenanceController(api, view, plans, events, clock));
        runFor(5);
        assertThat(read(node).statusOrEmpty().maintenanceOrNone()).isEqualTo(Maintenance.NONE);

        plans.note(Samples.plan(volume.authority().orElseThrow(), true, false));

        runUntil(() -> read(node).statusOrEmpty().maintenanceOrNone().evacuation() != null);
        runUntil(() -> clock.timers() == 0);
    }

    @Test
    void anAgentThatDoesNotRegisterIsReportedStuckWithNoFurtherEvent() {
        Pod agent = create(Pod.class, """
                metadata:
                  name: agent
                  labels: {app.kubernetes.io/name: keelson, app.kubernetes.io/component: agent}
                spec: {nodeName: a, readinessGates: [{conditionType: keelson.io/in-sync}]}
                status: {conditions: [{type: ContainersReady, status: "True"}]}
                """);
        start(new MaintenanceController(api, view, plans, events, clock));

        runUntil(() -> gate(agent).equals("Syncing"));
        runFor(25);
        assertThat(gate(agent)).isEqualTo("Syncing");
        runUntil(() -> gate(agent).equals("Stuck"));
    }

    private String gate(Pod agent) {
        return Conditions.of(read(agent), "keelson.io/in-sync")
                .map(PodCondition::getReason)
                .orElse("");
    }
}
