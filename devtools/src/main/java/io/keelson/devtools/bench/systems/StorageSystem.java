package io.keelson.devtools.bench.systems;

import java.util.List;

/// A storage system with one volume of three replicas.
public interface StorageSystem {
    String name();

    /// The options with which fio reaches the volume.
    List<String> engine();

    /// Replaces the volume with one that was never written.
    void renew();

    /// Kills a replica, and returns when the system goes on without it.
    void loseReplica();
}
