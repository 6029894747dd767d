package io.keelson.engine.simulation.cluster;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.engine.block.Blocks;
import io.keelson.engine.wire.Envelope;
import io.keelson.engine.wire.Message;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/// What has rotted in a run, and whether that can have cost a block its last good copy.
public final class RotLedger implements Watcher {
    private final Set<String> nodesWithBadBlocks = new HashSet<>();
    private final Set<String> replicasWithBadLogs = new HashSet<>();
    private final Set<String> unreadPaths = new HashSet<>();
    private boolean anyRot;
    private boolean copiesWereFewer;
    private boolean forgery;

    public void blockRotted(String node) {
        anyRot = true;
        nodesWithBadBlocks.add(node);
    }

    public void fileRotted(String replica, boolean log) {
        anyRot = true;
        if (log) {
            replicasWithBadLogs.add(replica);
        }
    }

    /// Nothing has rotted then, but a store cannot tell that from a broken sector.
    public void readFailed(String path) {
        unreadPaths.add(path);
    }

    public boolean hadFailedRead(String replica) {
        return unreadPaths.stream().anyMatch(path -> path.contains("/" + replica + "_"));
    }

    /// A block was changed together with its checksum.
    public void forged() {
        anyRot = true;
        forgery = true;
    }

    public boolean hasForgery() {
        return forgery;
    }

    public boolean isEmpty() {
        return !anyRot;
    }

    /// Rot on one node costs nothing while every write is on two, and no other copy is given up.
    public boolean mayHaveLostBlocks() {
        return nodesWithBadBlocks.size() > (copiesWereFewer ? 0 : 1);
    }

    /// Such a store may come back with less than it acknowledged. It then says that its tail was torn.
    public boolean hasBadLog(String replica) {
        return replicasWithBadLogs.contains(replica);
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        copiesWereFewer |= authority.minReplicas() < 2 || !authority.retired().isEmpty();
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        copiesWereFewer |= report.state() == StoreState.LOST || report.state() == StoreState.DAMAGED;
    }

    /// A rebuild does not wait for a good copy that is away, and may be filling the very replica that had it.
    @Override
    public void frameSent(String from, String to, Envelope frame) {
        if (anyRot && frame.message() instanceof Message.SessionData.Base(var _, var batch)) {
            copiesWereFewer |= !Blocks.intact(batch.data(), batch.checksums());
        }
    }
}
