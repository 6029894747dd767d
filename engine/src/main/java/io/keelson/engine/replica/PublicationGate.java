package io.keelson.engine.replica;

import io.keelson.engine.wire.Refusal;
import org.jspecify.annotations.Nullable;

/// Admits writes to a store (P4). Ordinary ones share the gate; fencing and retirement close it at once, and then
/// wait for what is already publishing. That is held by the store's own queue, so a lost connection releases nothing.
public final class PublicationGate {
    private long epoch;
    private boolean retired;

    /// Returns why a publication of `requestEpoch` is refused, or null if it may go on.
    public @Nullable Refusal admit(long requestEpoch) {
        if (retired) {
            return Refusal.REPLICA_RETIRED;
        }
        return requestEpoch < epoch ? Refusal.STALE_EPOCH : null;
    }

    public long epoch() {
        return epoch;
    }

    public void fence(long newEpoch) {
        epoch = Math.max(epoch, newEpoch);
    }

    public void retire() {
        retired = true;
    }

    public boolean isRetired() {
        return retired;
    }
}
