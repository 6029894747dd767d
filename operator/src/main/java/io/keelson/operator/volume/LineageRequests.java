package io.keelson.operator.volume;

import io.keelson.authority.Authority;
import io.keelson.authority.Lineage;
import io.keelson.authority.Reason;
import io.keelson.authority.Transfers;
import io.keelson.authority.plan.LineageRequest;
import io.keelson.crds.Condition;
import io.keelson.crds.Names;
import io.keelson.crds.Snapshot;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Transfer;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeSpec;
import io.keelson.crds.Words;
import io.keelson.kube.objects.Metadata;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Reads what is asked of a volume's lineage. The watches only point to what may have to change: whatever takes or
/// drops a snapshot rests on a live read, made after the Volume that the pass writes was read.
record LineageRequests(ApiClient api, ClusterView view) {
    /// Live reads delay a failover. A pass that changes the authority is followed by another, which goes on.
    private static final int MOST_READS = 16;

    LineageRequest of(Volume volume) {
        return ofSnapshots(volume).with(volume.released() ? Transfers.NONE : transfers(volume));
    }

    private LineageRequest ofSnapshots(Volume volume) {
        Authority authority = volume.authority().orElse(null);
        if (authority == null) {
            return new LineageRequest(List.of(), Set.of(), 0, newSource(volume), List.of(), null, Transfers.NONE);
        }
        if (volume.released()) {
            return LineageRequest.NONE;
        }
        return new LineageRequest(
                wanted(authority),
                deleted(authority),
                view.attachment(authority)
                        .map(StorageNode.Attachment::flushedThrough)
                        .orElse(0L),
                authority.lineage().filling().map(this::source).orElse(null),
                readers(authority),
                volume.filledAt().orElse(null),
                Transfers.NONE);
    }

    /// One that a volume has listed before is never taken again. One without the finalizer could go with no order.
    private List<String> wanted(Authority authority) {
        Predicate<Snapshot> isNew = snapshot -> snapshot.hasFinalizer(Names.FINALIZER)
                && !snapshot.isMarkedForDeletion()
                && snapshot.statusOrEmpty().volumeId() == null
                && snapshot.subject().entryIn(authority).isEmpty();
        return authority.snapshotObstacle(false).isEmpty() ? confirmed(authority, isNew) : List.of();
    }

    private Set<String> deleted(Authority authority) {
        List<Long> read = authority.lineage().grants().stream()
                .map(Lineage.Grant::snapshot)
                .toList();
        List<String> names = confirmed(
                authority,
                snapshot -> snapshot.isMarkedForDeletion()
                        && snapshot.subject()
                                .entryIn(authority)
                                .filter(entry -> !read.contains(entry.number()))
                                .isPresent());
        return names.isEmpty() || api.snapshotCrdsTerminating() ? Set.of() : Set.copyOf(names);
    }

    /// The names of the volume's Snapshots that meet a condition both as watched and as read live, oldest first.
    private List<String> confirmed(Authority authority, Predicate<Snapshot> condition) {
        return view.snapshotsByVolume.get(authority.volumeName()).stream()
                .filter(condition)
                .sorted(Comparator.comparing(
                                (Snapshot snapshot) -> snapshot.getMetadata().getCreationTimestamp())
                        .thenComparing(Metadata::nameOf))
                .limit(MOST_READS)
                .map(Metadata::nameOf)
                .filter(name -> api.get(Snapshot.class, name)
                        .filter(live -> live.getSpec().volume().equals(authority.volumeName()))
                        .filter(condition)
                        .isPresent())
                .toList();
    }

    private List<Authority> readers(Authority authority) {
        var readers = new TreeMap<String, Volume>();
        var lost = new ArrayList<Authority>();
        view.waitingFor(authority.volumeName()).forEach(reader -> reader.id().ifPresent(id -> readers.put(id, reader)));
        for (Lineage.Grant grant : authority.lineage().grants()) {
            if (grant.forExport()) {
                continue;
            }
            Volume reader = readers.computeIfAbsent(
                    grant.volumeId(),
                    id -> api.get(Volume.class, grant.volumeName())
                            .filter(live -> live.id().equals(Optional.of(id)))
                            .orElse(null));
            if (reader == null || reader.recovering()) {
                // A half-filled volume that has yet to be recovered must keep its grant: a clone's snapshot would go
                // with it.
                view.heldByNodes(grant.volumeId()::equals).forEach(lost::add);
            }
        }
        Stream<Authority> present = readers.values().stream()
                .filter(reader -> !reader.released())
                .flatMap(reader -> reader.authority().stream());
        return Stream.concat(present, lost.stream()).toList();
    }

    private LineageRequest.@Nullable Source newSource(Volume volume) {
        VolumeSpec.Source source = volume.getSpec().source();
        if (source == null || source.transfer() != null) {
            return null;
        }
        String name = source.name();
        if (source.snapshot() == null) {
            Authority authority = holder(name);
            Optional<Volume> deleted = view.volumes.get(name).filter(Volume::isMarkedForDeletion);
            return new LineageRequest.Source(name, false, authority, deleted.isPresent());
        }
        Optional<Snapshot> snapshot = view.snapshots.get(name).filter(found -> !lost(found));
        Authority authority =
                snapshot.map(found -> holder(found.getSpec().volume())).orElse(null);
        boolean deleted = snapshot.filter(Snapshot::isMarkedForDeletion).isPresent();
        return new LineageRequest.Source(name, true, authority, deleted);
    }

    private static boolean lost(Snapshot snapshot) {
        return snapshot.readiness().map(Condition::reason).equals(Optional.of(Words.camelCase(Reason.SNAPSHOT_LOST)));
    }

    private LineageRequest.Source source(Lineage.Origin origin) {
        String snapshot = origin.snapshotName();
        String name = snapshot == null ? origin.volumeName() : snapshot;
        return new LineageRequest.Source(name, snapshot != null, holder(origin.volumeName()), false);
    }

    private @Nullable Authority holder(String volume) {
        return view.volumes
                .get(volume)
                .filter(found -> !found.released() && !found.recovering())
                .flatMap(Volume::authority)
                .orElse(null);
    }

    /// The Transfers that concern the volume.
    private Transfers transfers(Volume volume) {
        VolumeSpec.Source named = volume.getSpec().source();
        String source = named == null ? null : named.transfer();
        Optional<Authority> authority = volume.authority();
        boolean filling =
                authority.map(found -> found.lineage().filling().isPresent()).orElse(true);
        boolean sourceExists = source != null && filling && findTransfer(source).isPresent();
        return new Transfers(source, sourceExists, authority.map(this::exports).orElse(List.of()));
    }

    private List<Transfers.Export> exports(Authority authority) {
        Stream<String> granted = authority.lineage().grants().stream()
                .filter(Lineage.Grant::forExport)
                .map(Lineage.Grant::volumeName);
        List<Transfer> watched = view.transfersByVolume.get(authority.volumeName());
        return Stream.concat(watched.stream().map(Metadata::nameOf), granted)
                .distinct()
                .sorted()
                .flatMap(name -> findTransfer(name).stream())
                .filter(transfer -> authority.volumeId().equals(transfer.grant().volumeId())
                        && transfer.grant().replica() == null)
                .map(transfer -> new Transfers.Export(
                        Metadata.nameOf(transfer), transfer.grant().snapshot()))
                .toList();
    }

    /// Only a live read shows that one is gone.
    private Optional<Transfer> findTransfer(String name) {
        return view.transfers.get(name).or(() -> api.get(Transfer.class, name));
    }
}
