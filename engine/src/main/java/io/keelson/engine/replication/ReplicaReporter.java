package io.keelson.engine.replication;

import io.keelson.authority.Authority;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.StoreState;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.format.Superblock;
import org.jspecify.annotations.Nullable;

/// Puts together what one replica says of itself, and tells the node's listener when that has changed.
final class ReplicaReporter {
    private final NodeServices services;
    private final String replica;
    private final PublicationGate gate;
    private StoreState state = StoreState.OPENING;
    private String detail = "";
    private long keptBytes;
    private long laterRevision;
    private @Nullable ReplicaReport reported;

    ReplicaReporter(NodeServices services, String replica, PublicationGate gate) {
        this.services = services;
        this.replica = replica;
        this.gate = gate;
    }

    StoreState state() {
        return state;
    }

    String detail() {
        return detail;
    }

    long keptBytes() {
        return keptBytes;
    }

    void noteState(StoreState next, String cause) {
        state = next;
        detail = cause;
    }

    void noteRetired(long bytes) {
        noteState(StoreState.RETIRED, "");
        keptBytes = bytes;
    }

    void noteLaterRevision(long revision) {
        laterRevision = revision;
    }

    /// @param store present, as `roles` is, while it is in use
    void report(Authority authority, String incarnation, @Nullable Store store, @Nullable Roles roles) {
        Superblock superblock = store == null ? null : store.superblock();
        Roles.Promise promise = roles == null ? Roles.Promise.NONE : roles.promise();
        Primary primary = roles == null ? null : roles.primary();
        boolean full = store != null && store.room().isFull();
        boolean recorded =
                authority.member(replica).map(Authority.Member::storeId).isPresent();
        var report = new ReplicaReport(
                authority.volumeId(),
                replica,
                incarnation,
                state,
                full ? "the disk is full" : detail,
                superblock == null ? null : superblock.storeId(),
                promise.epoch(),
                promise.electionMillis(),
                recorded ? promise.position() : null,
                superblock != null && superblock.tornTail(),
                isCutOffFrom(authority.primary()) ? authority.epoch() : 0,
                laterRevision,
                keptBytes,
                full,
                primary == null ? null : primary.leadership());
        if (!report.equals(reported)) {
            reported = report;
            services.onReplica().accept(report);
        }
    }

    private boolean isCutOffFrom(Authority.@Nullable Primary named) {
        return named != null && !gate.isRetired() && services.outbox().isUnreachable(named.node());
    }
}
