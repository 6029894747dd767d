package io.keelson.engine.wire;

import io.keelson.authority.Authority;
import org.jspecify.annotations.Nullable;

/// A message, bound to a cluster, a volume, a replica and an epoch.
///
/// @param replica between replicas, the one that is not the primary; to and from an attachment, the primary
public record Envelope(int version, String clusterId, String volumeId, String replica, long epoch, Message message) {
    /// The newest version that this code speaks. The one in force is in the authority (P8).
    public static final int VERSION = 2;

    public static Envelope of(Authority authority, String replica, long epoch, Message message) {
        return new Envelope(
                versionUnder(authority), authority.clusterId(), authority.volumeId(), replica, epoch, message);
    }

    /// Returns why a volume under `authority` takes no such frame, whatever it says, or null if it does (P8).
    public @Nullable Refusal refusalUnder(Authority authority) {
        if (!clusterId.equals(authority.clusterId())) {
            return Refusal.WRONG_ROLE;
        }
        return version < versionUnder(authority) || version > VERSION ? Refusal.WRONG_VERSION : null;
    }

    /// A store may have kept an authority from before the oldest version.
    static int versionUnder(Authority authority) {
        return Math.max(authority.protocolVersion(), Authority.OLDEST_PROTOCOL_VERSION);
    }
}
