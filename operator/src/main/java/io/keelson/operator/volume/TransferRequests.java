package io.keelson.operator.volume;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Transfers;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/// Says which Transfers concern a volume.
final class TransferRequests {

    private static final String BY_VOLUME = "volume";

    private final KubernetesClient client;
    private final SharedIndexInformer<Transfer> transfers;

    TransferRequests(KubernetesClient client, SharedIndexInformer<Transfer> transfers) {
        this.client = client;
        this.transfers = transfers;
        transfers.addIndexers(
                Map.of(BY_VOLUME, transfer -> List.of(transfer.grant().volume())));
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
}
