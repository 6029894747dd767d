package io.keelson.authority.plan;

import io.keelson.authority.PlacementRules;
import io.keelson.authority.SalvageOrder;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// What people have asked of a volume. Requests stand: pass them on every pass, and each takes effect once.
///
/// @param sizeBytes rounded up to whole blocks by the planner
/// @param minReplicas absent for the default
/// @param claim `namespace/name` of the bound claim
/// @param promoted the replica that should be primary. It lapses when the attachment changes, until it is cleared
///     or names another replica.
/// @param replicaRequests one entry for every Replica resource that exists, by identity, retired ones too: a
///     retirement stays on record for as long as it has an entry
/// @param deleting the volume is being deleted, and no PV or terminating CRD holds that back. The planner itself
///     holds it back while the volume is attached or has snapshots.
/// @param setup as in [Authority.Spec]
public record VolumeRequest(
        long sizeBytes,
        int replicas,
        @Nullable Integer minReplicas,
        PlacementRules placement,
        @Nullable String claim,
        @Nullable String attachTo,
        @Nullable String promoted,
        @Nullable SalvageOrder salvage,
        Map<String, ReplicaRequest> replicaRequests,
        boolean deleting,
        LineageRequest lineage,
        @Nullable String setup,
        @Nullable Recovery recovery) {
    /// An order to take the volume from the stores of one that the API server has lost.
    ///
    /// @param holders the Volumes that have this ID, by one ordered watch
    public record Recovery(String volumeId, List<String> holders) {}

    /// @param replace move the data to a new replica, and keep this store
    /// @param delete replace the replica if it is live, and then remove its store
    /// @param newIdentity the name for the replacement; absent to have one generated
    /// @param newIdentityTaken a Replica of another volume has that name
    /// @param newNode the node for the replacement; absent to have one chosen
    public record ReplicaRequest(
            boolean replace,
            boolean delete,
            @Nullable String newIdentity,
            boolean newIdentityTaken,
            @Nullable String newNode) {
        public static final ReplicaRequest NONE = new ReplicaRequest(false, false, null, false, null);
        public static final ReplicaRequest REPLACE = new ReplicaRequest(true, false, null, false, null);
        public static final ReplicaRequest DELETE = new ReplicaRequest(false, true, null, false, null);
    }
}
