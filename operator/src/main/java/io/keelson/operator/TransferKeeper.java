package io.keelson.operator;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Transfers;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.kube.Api;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Says which Transfers concern a volume, and deletes those whose holder has stopped renewing them.
final class TransferKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(TransferKeeper.class);
    private static final String BY_VOLUME = "volume";

    private final KubernetesClient client;
    private final SharedIndexInformer<Transfer> transfers;

    /// By resourceVersion: how many sweeps have found a Transfer unchanged.
    private Map<String, Integer> silences = Map.of();

    /// Returns once the Transfers have been listed.
    ///
    /// @param wake asks for a pass over the named volume
    TransferKeeper(KubernetesClient client, Consumer<String> wake) {
        this.client = client;
        transfers = Api.informer(client.resources(Transfer.class));
        transfers.addIndexers(
                Map.of(BY_VOLUME, transfer -> List.of(transfer.grant().volume())));
        Api.listen(
                transfers,
                (before, transfer) -> {
                    if (before == null || !before.grant().equals(transfer.grant())) {
                        wake.accept(transfer.grant().volume());
                    }
                },
                transfer -> wake.accept(transfer.grant().volume()));
        transfers.start().toCompletableFuture().join();
    }

    Transfers of(Volume volume) {
        String source = Optional.ofNullable(volume.getSpec().source())
                .map(VolumeSpec.Source::transfer)
                .orElse(null);
        Optional<Authority> authority = volume.authority();
        boolean filling =
                authority.map(found -> found.lineage().filling().isPresent()).orElse(true);
        return new Transfers(
                source,
                source != null && filling && find(source).isPresent(),
                authority.map(this::exports).orElse(List.of()));
    }

    private List<Transfers.Export> exports(Authority authority) {
        Stream<String> granted = authority.lineage().grants().stream()
                .filter(Lineage.Grant::forExport)
                .map(Lineage.Grant::volumeName);
        return Stream.concat(transfers.getIndexer().indexKeys(BY_VOLUME, authority.volumeName()).stream(), granted)
                .distinct()
                .sorted()
                .flatMap(name -> find(name).stream())
                .filter(transfer -> authority.volumeId().equals(transfer.grant().volumeId())
                        && transfer.grant().replica() == null)
                .map(transfer -> new Transfers.Export(
                        transfer.getMetadata().getName(), transfer.grant().snapshot()))
                .toList();
    }

    /// Only a live read shows that one is gone.
    private Optional<Transfer> find(String name) {
        return Optional.ofNullable(transfers.getStore().getByKey(name))
                .or(() -> Optional.ofNullable(
                        client.resources(Transfer.class).withName(name).get()));
    }

    /// Called once a second. It counts live reads and not time, so neither a holder's clock nor an outage of the API
    /// server can end a transfer.
    void sweep() {
        List<Transfer> live =
                transfers.getStore().list().isEmpty() ? List.of() : Api.list(client.resources(Transfer.class));
        var counted = new HashMap<String, Integer>();
        for (Transfer transfer : live) {
            String version = transfer.getMetadata().getResourceVersion();
            int seconds = silences.getOrDefault(version, -1) + 1;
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
        silences = counted;
    }
}
