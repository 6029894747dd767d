package io.keelson.operator.volume;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.crds.Transfer;
import io.keelson.kube.Api;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import io.keelson.operator.controller.Requeue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Deletes the Transfers whose holder has stopped renewing them. It counts live reads, which are a second apart, and
/// not time, so neither a holder's clock nor an outage of the API server can end a transfer.
public final class TransferExpiry extends ClusterController {
    private static final Logger LOG = LoggerFactory.getLogger(TransferExpiry.class);

    private final KubernetesClient client;
    private final SharedIndexInformer<Transfer> transfers;

    /// By resourceVersion: how many rounds have found a Transfer unchanged.
    private Map<String, Integer> unrenewed = Map.of();

    public TransferExpiry(KubernetesClient client, SharedIndexInformer<Transfer> transfers, Clock clock) {
        super("end abandoned transfers", clock);
        this.client = client;
        this.transfers = transfers;
    }

    @Override
    protected void watch() {
        wakeOn(transfers);
    }

    @Override
    protected Requeue round() {
        List<Transfer> live =
                transfers.getStore().list().isEmpty() ? List.of() : Api.list(client.resources(Transfer.class));
        var counted = new HashMap<String, Integer>();
        for (Transfer transfer : live) {
            String version = transfer.getMetadata().getResourceVersion();
            int seconds = unrenewed.getOrDefault(version, -1) + 1;
            counted.put(version, seconds);
            if (seconds >= transfer.getSpec().timeoutSeconds()
                    && !transfer.isMarkedForDeletion()
                    && Api.unlessRaceLost(client.resource(transfer).lockResourceVersion(version)::delete)) {
                LOG.atInfo()
                        .addKeyValue("volume", transfer.grant().volume())
                        .log(
                                "Ended transfer {}, which was not renewed",
                                transfer.getMetadata().getName());
            }
        }
        unrenewed = counted;
        return Requeue.pollWhile(!transfers.getStore().list().isEmpty());
    }
}
