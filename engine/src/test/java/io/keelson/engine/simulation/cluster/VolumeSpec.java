package io.keelson.engine.simulation.cluster;

import io.keelson.authority.Authority;
import io.keelson.authority.PlacementRules;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.Transfers;
import io.keelson.authority.plan.LineageRequest;
import io.keelson.authority.plan.VolumeRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/// The fields of a Volume that a person edits.
public final class VolumeSpec {
    public final List<String> snapshots = new ArrayList<>();
    public final Set<String> deletedSnapshots = new TreeSet<>();
    public long sizeBytes;
    public int replicas;
    public @Nullable Integer minReplicas;
    public @Nullable String attachTo;
    public @Nullable String promoted;
    public @Nullable SalvageOrder salvage;

    /// The volumes that are being filled from this one.
    List<Authority> readers = List.of();

    VolumeRequest toRequest() {
        return new VolumeRequest(
                sizeBytes,
                replicas,
                minReplicas,
                PlacementRules.ANYWHERE,
                null,
                attachTo,
                promoted,
                salvage,
                Map.of(),
                false,
                new LineageRequest(
                        List.copyOf(snapshots),
                        Set.copyOf(deletedSnapshots),
                        Long.MAX_VALUE,
                        null,
                        readers,
                        null,
                        Transfers.NONE),
                null,
                null);
    }

    @Override
    public String toString() {
        return "replicas %d, minReplicas %s, attachTo %s, promoted %s, salvage %s, size %d, snapshots %s"
                .formatted(replicas, minReplicas, attachTo, promoted, salvage, sizeBytes, snapshots);
    }
}
