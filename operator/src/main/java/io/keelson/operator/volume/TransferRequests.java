package io.keelson.operator.volume;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Transfers;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.kube.objects.Metadata;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/// Says which Transfers concern a volume.
record TransferRequests(ApiClient api, ClusterView view) {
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
        return Stream.concat(
                        view.transfersByVolume.get(authority.volumeName()).stream()
                                .map(Metadata::nameOf),
                        granted)
                .distinct()
                .sorted()
                .flatMap(name -> find(name).stream())
                .filter(transfer -> authority.volumeId().equals(transfer.grant().volumeId())
                        && transfer.grant().replica() == null)
                .map(transfer -> new Transfers.Export(
                        Metadata.nameOf(transfer), transfer.grant().snapshot()))
                .toList();
    }

    /// Only a live read shows that one is gone.
    private Optional<Transfer> find(String name) {
        return view.transfers.get(name).or(() -> api.get(Transfer.class, name));
    }
}
