package io.keelson.engine.replication;

import io.keelson.authority.ReplicaReport;
import io.keelson.engine.host.Loop;
import io.keelson.engine.wire.Outbox;
import java.util.HexFormat;
import java.util.function.Consumer;

/// What all the replicas of a node share.
public record NodeServices(
        String name,
        Loop loop,
        Outbox outbox,
        ReplicationSettings settings,
        RebuildQueue rebuildsOut,
        RebuildQueue rebuildsIn,
        RebuildQueue restores,
        ClientActivity activity,
        RotServices rot,
        Consumer<ReplicaReport> onReplica,
        Consumer<SessionReport> onSession) {

    /// An ID that no other run or store has.
    public static String randomId(Loop loop) {
        return HexFormat.of().toHexDigits(loop.random().nextLong());
    }

    /// Whether a volume that holds this much for a replica that is behind may take on no more. Its window alone is no
    /// cap, since a node has hundreds of volumes.
    boolean mustShed(long backlogBytes) {
        return backlogBytes > settings.frameBytes() / 4 && loop.isShortOfMemory();
    }
}
