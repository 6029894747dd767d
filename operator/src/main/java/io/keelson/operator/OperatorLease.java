package io.keelson.operator;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.kube.Heartbeats;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Requeue;

/// Shows the kubectl plugin that an operator runs.
final class OperatorLease extends ClusterController {
    private final KubernetesClient client;

    OperatorLease(KubernetesClient client, Clock clock) {
        super("show that the operator runs", clock);
        this.client = client;
    }

    @Override
    protected Requeue round() {
        Heartbeats.renewForOperators(client);
        return Requeue.pollWhile(true);
    }
}
