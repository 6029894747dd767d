package io.keelson.agent.simulation.cluster;

import io.keelson.authority.PlacementRules;
import io.keelson.authority.VolumeRequest;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// The fields of a Volume that a person edits.
public final class VolumeSpec {
    public int replicas;
    public @Nullable Integer minReplicas;
    public @Nullable String attachTo;
    public @Nullable String promoted;
    public VolumeRequest.@Nullable Salvage salvage;

    VolumeRequest toRequest(long sizeBytes) {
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
                false);
    }

    @Override
    public String toString() {
        return "replicas %d, minReplicas %s, attachTo %s, promoted %s, salvage %s"
                .formatted(replicas, minReplicas, attachTo, promoted, salvage);
    }
}
