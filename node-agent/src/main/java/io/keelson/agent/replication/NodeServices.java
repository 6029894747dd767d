package io.keelson.agent.replication;

import io.keelson.agent.host.Loop;
import io.keelson.agent.protocol.Outbox;
import io.keelson.authority.ReplicaReport;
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
        ClientActivity activity,
        Consumer<ReplicaReport> onReplica,
        Consumer<SessionReport> onSession) {

    /// An ID that no other run or store has.
    public static String randomId(Loop loop) {
        return HexFormat.of().toHexDigits(loop.random().nextLong());
    }
}
