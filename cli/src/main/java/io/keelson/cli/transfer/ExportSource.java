package io.keelson.cli.transfer;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.authority.Transfers;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.crds.Condition;
import io.keelson.crds.Replica;
import io.keelson.crds.Snapshot;
import io.keelson.crds.Transfer;
import io.keelson.crds.Transfer.Direction;
import io.keelson.crds.Volume;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// What an export reads: a volume as it is now, one of its snapshots, or one of its retired replicas.
sealed interface ExportSource {
    Transfer.Grant grant(String key, boolean includeUncommitted);

    /// The nodes to ask, best first.
    List<String> nodes(String transfer) throws RetryableException;

    /// Throws if the volume was not whole at this point of its log.
    default void requireWhole(Position position) {}

    /// A bare name is a volume's, or else that of a snapshot or a replica.
    static ExportSource named(Cluster cluster, String text) {
        String kind = text.substring(0, Math.max(0, text.indexOf('/'))).toLowerCase(Locale.ROOT);
        Optional<Volume> volume = kind.isEmpty() ? cluster.find(Volume.class, text) : Optional.empty();
        boolean other = kind.isEmpty() && volume.isEmpty();
        if (kind.matches("ksnap|snapshots?(\\..*)?")
                || (other && cluster.find(Snapshot.class, text).isPresent())) {
            return InSnapshot.of(cluster, cluster.named(Snapshot.class, text));
        }
        if (kind.matches("krep|replicas?(\\..*)?")
                || (other && cluster.find(Replica.class, text).isPresent())) {
            return Retired.of(cluster, cluster.named(Replica.class, text));
        }
        return InSnapshot.of(cluster, volume.orElseGet(() -> cluster.volume(text)));
    }

    /// @param snapshot absent for a hidden one, which is taken for the export
    record InSnapshot(
            Cluster cluster, Volume volume, @Nullable String snapshot) implements ExportSource {
        static InSnapshot of(Cluster cluster, Volume volume) {
            Authority authority = volume.authority()
                    .orElseThrow(() ->
                            Exit.REFUSED.because("The volume has no data to export. " + NewVolume.obstacle(volume)));
            authority.snapshotObstacle(true).ifPresent(obstacle -> {
                throw Exit.REFUSED.because("It cannot be exported now. " + obstacle.message());
            });
            return new InSnapshot(cluster, volume, null);
        }

        static InSnapshot of(Cluster cluster, Snapshot snapshot) {
            Volume volume = cluster.volume(snapshot.getSpec().volume());
            if (snapshot.isMarkedForDeletion()
                    || !snapshot.ready()
                    || volume.authority().flatMap(snapshot.subject()::entryIn).isEmpty()) {
                throw Exit.REFUSED.because("The snapshot is not ready, or is being deleted. "
                        + snapshot.readiness().map(Condition::message).orElse("Try again in a moment."));
            }
            return new InSnapshot(cluster, volume, nameOf(snapshot));
        }

        @Override
        public Transfer.Grant grant(String key, boolean includeUncommitted) {
            if (includeUncommitted) {
                throw Exit.USAGE.because("Only a retired replica has an uncommitted tail. Drop --include-uncommitted.");
            }
            String id = volume.id().orElseThrow();
            return new Transfer.Grant(key, Direction.Export, nameOf(volume), id, snapshot, null, false);
        }

        /// The primary has the snapshot first, but comes last while it has a client to serve.
        @Override
        public List<String> nodes(String transfer) throws RetryableException {
            Volume live = cluster.refresh(volume);
            Authority authority = live.authority().orElseThrow(() -> new RetryableException(NewVolume.obstacle(live)));
            if (Transfers.grantedTo(transfer, authority.lineage()).isEmpty()) {
                throw new RetryableException(
                        "The export has no snapshot yet, which takes the operator and a write quorum. "
                                + NewVolume.obstacle(live));
            }
            String primary =
                    authority.primary() == null ? "" : authority.primary().replica();
            boolean attached = authority.attachment() != null;
            return authority.members().stream()
                    .sorted(Comparator.comparing((Authority.Member member) ->
                                    !authority.voters().contains(member.replica()))
                            .thenComparing(member -> member.replica().equals(primary) == attached))
                    .map(Authority.Member::node)
                    .toList();
        }
    }

    record Retired(Cluster cluster, Replica replica) implements ExportSource {
        static Retired of(Cluster cluster, Replica replica) {
            Replica.Spec spec = replica.getSpec();
            if (replica.statusOrEmpty().phase() != Replica.Phase.Retired) {
                throw Exit.REFUSED.because(
                        "The replica %s is not retired. Export its volume %s; or stop its agent, and run keelson-agent image on %s."
                                .formatted(nameOf(replica), spec.volume(), spec.node()));
            }
            return new Retired(cluster, replica);
        }

        @Override
        public Transfer.Grant grant(String key, boolean includeUncommitted) {
            Replica.Spec spec = replica.getSpec();
            String name = nameOf(replica);
            return new Transfer.Grant(
                    key, Direction.Export, spec.volume(), spec.volumeId(), null, name, includeUncommitted);
        }

        @Override
        public List<String> nodes(String transfer) {
            return List.of(cluster.refresh(replica).getSpec().node());
        }

        /// Its store's authority, the latest, says that the volume is filled. Only the Volume knows since when.
        @Override
        public void requireWhole(Position position) {
            String name = replica.getSpec().volume();
            Optional<Position> filledAt = cluster.find(Volume.class, name)
                    .filter(volume -> volume.owns(replica))
                    .flatMap(Volume::filledAt);
            if (filledAt.isPresent() && position.compareTo(filledAt.get()) < 0) {
                throw Exit.REFUSED.because(
                        "The replica stopped before its volume was fully restored or imported, so it has only a part. Export the volume %s instead."
                                .formatted(name));
            }
        }
    }
}
