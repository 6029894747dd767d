package io.keelson.engine.replication;

import static java.util.Objects.requireNonNull;

import io.keelson.engine.block.WalRecord;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The primary's side of one contract: its deadline, its WAL lane, its reports, and its completion.
abstract sealed class Session permits CatchUpSession, RebuildSession {
    private static final long REPORT_NANOS = 1_000_000_000;

    final long id;
    final Peer peer;
    final Primary primary;
    final ReplicationSettings settings;
    long bytesSent;

    private final ProgressWatch deadline;
    private @Nullable Contract contract;
    private Message.@Nullable SessionAck lastAck;
    private boolean ended;
    private long reportedNanos;

    private long sentLsn;
    private int framesInFlight;
    private boolean reading;
    private boolean pumping;

    Session(Peer peer) {
        this.peer = peer;
        this.primary = peer.primary;
        this.settings = primary.services.settings();
        this.id = primary.nextSession();
        this.deadline = new ProgressWatch(primary.services, peer::sessionFailed);
    }

    /// The last record that the WAL lane may send now.
    abstract long laneEndLsn(Contract agreed);

    abstract long bytesTotal(Contract agreed);

    /// Called for each frame of the WAL lane.
    abstract void sent(Records records);

    abstract void pumpBase();

    abstract void baseFrameAcknowledged();

    /// Frees what the session holds.
    abstract void release();

    /// The first of these records, as many as the WAL lane may send now.
    List<WalRecord> sendable(Contract agreed, List<WalRecord> list) {
        return list;
    }

    final int viewsHeld() {
        return lastAck == null ? 0 : lastAck.viewsHeld();
    }

    final boolean hasEnded() {
        return ended;
    }

    final void offer(Contract offered) {
        contract = offered;
        sentLsn = offered.base().lsn();
        deadline.start();
        peer.send(new Message.SessionControl(Message.SessionControl.Order.START, offered));
    }

    final void abandon(String reason) {
        end(Message.SessionControl.Order.CANCEL, SessionReport.Phase.FAILED, reason);
    }

    final void receive(Message.SessionAck ack) {
        if (contract == null) {
            return;
        }
        if (ack.phase() == Message.SessionAck.Phase.FAILED) {
            // Kept, so that a refusal to accept is reported too.
            lastAck = lastAck == null ? ack : lastAck;
            peer.sessionFailed(ack.detail());
            return;
        }
        if (showsProgress(ack)) {
            deadline.progressed();
        }
        boolean firstProgress = lastAck != null && lastAck.phase() == Message.SessionAck.Phase.ACCEPTED;
        lastAck = ack;
        if (ack.phase() == Message.SessionAck.Phase.COMPLETED) {
            complete(ack, contract);
            return;
        }
        if (ack.phase() == Message.SessionAck.Phase.ACCEPTED) {
            report(SessionReport.Phase.ACCEPTED, "");
        } else if (firstProgress || primary.services.loop().nowNanos() - reportedNanos >= REPORT_NANOS) {
            report(SessionReport.Phase.RUNNING, "");
        }
        pump();
    }

    final void receive(Message.SessionDataAck ack) {
        if (ack.baseLane()) {
            baseFrameAcknowledged();
        } else {
            framesInFlight--;
        }
        pump();
    }

    /// Sends what the windows allow, once the replica has accepted.
    final void pump() {
        if (pumping || contract == null || lastAck == null) {
            return;
        }
        pumping = true;
        while (!ended
                && !reading
                && framesInFlight < settings.sessionWindowFrames()
                && !primary.services.mustShed((long) framesInFlight * settings.frameBytes())
                && sentLsn < laneEndLsn(contract)) {
            if (sentLsn < primary.store.retainedAfterLsn()) {
                peer.sessionFailed("the replica was too slow, and the WAL that it needs is no longer kept");
            } else {
                reading = true;
                primary.store.readRecords(sentLsn, laneEndLsn(contract), settings.frameBytes(), this::send);
            }
        }
        pumping = false;
        if (!ended) {
            pumpBase();
        }
    }

    private void send(List<WalRecord> list) {
        reading = false;
        if (ended) {
            return;
        }
        if (list.isEmpty()) {
            primary.services
                    .rot()
                    .report(RotFinding.in(
                            primary.store, RotFinding.Kind.FILES_REPAIRED, 1, "retained WAL, which it gave up"));
            peer.sessionFailed("the WAL that the replica needs is damaged on the primary");
            return;
        }
        if (sentLsn < primary.store.history().firstLsn()) {
            peer.sessionFailed("the replica is too many epochs behind");
            return;
        }
        Records records = primary.records(sentLsn, sendable(requireNonNull(contract), list));
        if (!ended && !records.list().isEmpty()) {
            sentLsn = records.last().lsn();
            framesInFlight++;
            sent(records);
            peer.send(new Message.SessionData.Wal(id, records));
        }
        pump();
    }

    /// Only the primary ends a session well (R11).
    private void complete(Message.SessionAck ack, Contract agreed) {
        if (ack.baseComplete() && ack.achievedLsn() >= agreed.targetLsn()) {
            end(Message.SessionControl.Order.ACCEPT_COMPLETION, SessionReport.Phase.COMPLETED, "");
            peer.sessionCompleted();
        } else {
            peer.sessionFailed("the replica claimed completion short of the target");
        }
    }

    /// While a base is under way only that counts: the WAL lane would keep a stuck one, and its view, alive.
    private boolean showsProgress(Message.SessionAck ack) {
        return lastAck == null
                || ack.viewsHeld() > lastAck.viewsHeld()
                || (ack.baseComplete() ? !ack.equals(lastAck) : ack.baseProgress() > lastAck.baseProgress());
    }

    private void end(Message.SessionControl.Order order, SessionReport.Phase phase, String detail) {
        if (ended) {
            return;
        }
        ended = true;
        deadline.stop();
        if (contract != null) {
            peer.send(new Message.SessionControl(order, contract));
            report(phase, detail);
        }
        release();
    }

    private void report(SessionReport.Phase phase, String detail) {
        if (contract == null || lastAck == null) {
            return;
        }
        reportedNanos = primary.services.loop().nowNanos();
        Contract.Rebuild rebuild = contract.rebuild();

        primary.services
                .onSession()
                .accept(new SessionReport(
                        primary.authority().volumeId(),
                        peer.replica,
                        primary.epoch,
                        id,
                        rebuild == null ? SessionReport.Kind.CATCH_UP : SessionReport.Kind.REBUILD,
                        rebuild == null ? null : SessionReport.BaseKind.of(rebuild),
                        contract.base().lsn(),
                        contract.targetLsn(),
                        contract.deadline(),
                        phase,
                        lastAck.walAppliedLsn(),
                        lastAck.baseProgress(),
                        bytesSent,
                        bytesTotal(contract),
                        lastAck.achievedLsn(),
                        detail));
    }
}
