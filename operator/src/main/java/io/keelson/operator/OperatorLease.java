package io.keelson.operator;

import io.keelson.kube.Heartbeats;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;

/// Shows the kubectl plugin that an operator runs.
final class OperatorLease extends ClusterController {
    OperatorLease(ApiClient api, Clock clock) {
        super("show that the operator runs", api, clock);
    }

    @Override
    protected void round() {
        Heartbeats.renewForOperators(api.client());
        repeatAfter(POLL_INTERVAL);
    }
}
