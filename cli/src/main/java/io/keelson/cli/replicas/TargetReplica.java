package io.keelson.cli.replicas;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Authority;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Resources;
import io.keelson.crds.Replica;
import io.keelson.crds.Volume;
import java.util.Optional;

/// A replica, with the volume that it belongs to.
record TargetReplica(Cluster cluster, Replica replica, Volume volume, Authority authority) {
    static TargetReplica named(Cluster cluster, String text) {
        return of(cluster, cluster.named(Replica.class, text));
    }

    private static TargetReplica of(Cluster cluster, Replica replica) {
        Volume volume = cluster.find(Volume.class, replica.getSpec().volume())
                .filter(found -> found.owns(replica) && !found.released())
                .orElseThrow(() -> Exit.REFUSED.because("The volume %s of %s is gone, or is being deleted."
                        .formatted(replica.getSpec().volume(), nameOf(replica))));
        return new TargetReplica(cluster, replica, volume, volume.authority().orElseThrow());
    }

    TargetReplica refresh() {
        return of(cluster, cluster.refresh(replica));
    }

    String name() {
        return nameOf(replica);
    }

    String node() {
        return replica.getSpec().node();
    }

    String volumeName() {
        return nameOf(volume);
    }

    /// With its replacement, once that is recorded.
    Optional<Replace.Pair> pair() {
        return Replace.Pair.in(volume, name());
    }

    boolean isPrimary() {
        return Resources.isPrimary(volume, name());
    }
}
