package io.keelson.operator.volume;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.crds.Transfer;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Deletes the Transfers whose holder has stopped renewing them. It counts live reads, which are a second apart, and
/// not time, so neither a holder's clock nor an outage of the API server can end a transfer.
public final class TransferExpiry extends ClusterController {
    private static final Logger LOG = LoggerFactory.getLogger(TransferExpiry.class);

    private final Informer<Transfer> transfers;

    /// By resourceVersion: how many rounds have found a Transfer unchanged.
    private Map<String, Integer> unrenewed = Map.of();

    public TransferExpiry(ApiClient api, Informer<Transfer> transfers, Clock clock) {
        super("end abandoned transfers", api, clock);
        this.transfers = transfers;
        wakeOn(transfers);
    }

    @Override
    protected void round() {
        List<Transfer> live = transfers.list().isEmpty() ? List.of() : api.list(Transfer.class);
        var counted = new HashMap<String, Integer>();
        for (Transfer transfer : live) {
            String version = transfer.getMetadata().getResourceVersion();
            int seconds = unrenewed.getOrDefault(version, -1) + 1;
            counted.put(version, seconds);
            if (seconds >= transfer.getSpec().timeoutSeconds()
                    && !transfer.isMarkedForDeletion()
                    && Api.unlessRaceLost(() -> api.delete(transfer))) {
                LOG.atInfo()
                        .addKeyValue("volume", transfer.grant().volume())
                        .log("Ended transfer {}, which was not renewed", nameOf(transfer));
            }
        }
        unrenewed = counted;
        pollIf(!transfers.list().isEmpty());
    }
}
