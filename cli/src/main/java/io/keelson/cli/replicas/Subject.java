package io.keelson.cli.replicas;

import io.keelson.authority.Authority;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Standing;
import io.keelson.cli.base.VerbException;
import io.keelson.crds.Replica;
import io.keelson.crds.Volume;

/// A replica, with the volume that it belongs to.
record Subject(Replica replica, Volume volume, Authority authority) {
    static Subject named(Cluster cluster, String text) {
        return of(cluster, cluster.replica(text));
    }

    private static Subject of(Cluster cluster, Replica replica) {
        Volume volume = cluster.find(Volume.class, replica.getSpec().volume())
                .filter(found -> found.owns(replica) && !found.released())
                .orElseThrow(() -> VerbException.refused("The volume %s of %s is gone, or is being deleted."
                        .formatted(replica.getSpec().volume(), Standing.name(replica))));
        return new Subject(replica, volume, volume.authority().orElseThrow());
    }

    Subject refresh(Cluster cluster) {
        return of(cluster, cluster.refresh(replica));
    }

    String name() {
        return Standing.name(replica);
    }

    String node() {
        return replica.getSpec().node();
    }

    String volumeName() {
        return Standing.name(volume);
    }

    boolean isPrimary() {
        return Standing.isPrimary(volume, name());
    }
}
