package io.keelson.engine.resync;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Position;
import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.flow.ProgressWatch;
import io.keelson.engine.flow.ReplicationSettings;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.StoreLog;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// The primary's side of one contract: its deadline, its WAL lane, its reports, and its completion.
public abstract sealed class Session permits CatchUpSession, RebuildSession {
    private static final long REPORT_NANOS = 1_000_000_000;

    final Channel channel;
    final Store store;
    final Pacing pacing;
    final Redundancy redundancy;
    final Listener listener;
    long bytesSent;

    private final long id;
    private final Consumer<SessionReport> onReport;
    private final ProgressWatch deadline;
    private @Nullable Contract contract;
    private Message.@Nullable SessionAck lastAck;
    private boolean ended;
    private long reportedNanos;
    private long sentLsn;
    private int framesInFlight;
    private boolean reading;

    /// Whoever started the session. It abandons one that has failed.
    public interface Listener {
        void sessionFailed(String reason);

        void sessionCompleted();

        /// The replica would now recover from this LSN, so the WAL must be kept from there on.
        void pinMoved(long lsn);
    }

    /// What a session needs of the volume's other copies.
    public interface Redundancy {
        int copiesInSync();

        /// Gives the batch again, lent, with as many of its lost blocks repaired as can be.
        void repairBase(long view, long baseLsn, BaseBatch batch, Consumer<BaseBatch> done);

        /// The primary has found its retained WAL damaged, and has given it up.
        void walDamaged();
    }

    /// What all sessions of one primary share.
    public record Setup(Store store, Pacing pacing, Redundancy redundancy, Consumer<SessionReport> onReport) {}

    Session(Setup setup, long id, Channel channel, Listener listener) {
        this.id = id;
        this.channel = channel;
        this.store = setup.store;
        this.pacing = setup.pacing;
        this.redundancy = setup.redundancy;
        this.onReport = setup.onReport;
        this.listener = listener;
        this.deadline = new ProgressWatch(pacing, listener::sessionFailed);
    }

    public final long id() {
        return id;
    }

    /// The last record that the WAL lane may send now.
    abstract long laneEndLsn(Contract agreed);

    abstract long bytesTotal(Contract agreed);

    /// Called for each frame of the WAL lane.
    void sent(Records records) {}

    void pumpBase() {}

    void baseFrameAcknowledged() {}

    /// Frees what the session holds.
    void release() {}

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

    final void offer(Position base, long targetLsn, Contract.@Nullable Rebuild rebuild) {
        contract = new Contract(id, base, targetLsn, pacing.settings().sessionDeadline(), rebuild);
        sentLsn = base.lsn();
        deadline.start();
        channel.send(new Message.SessionControl(Message.SessionControl.Order.START, contract));
    }

    public final void abandon(String reason) {
        end(Message.SessionControl.Order.CANCEL, SessionReport.Phase.FAILED, reason);
    }

    public final void receive(Message.SessionAck ack) {
        if (contract == null) {
            return;
        }
        if (ack.phase() == Message.SessionAck.Phase.FAILED) {
            // Kept, so that a refusal to accept is reported too.
            lastAck = lastAck == null ? ack : lastAck;
            listener.sessionFailed(ack.detail());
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
        } else if (firstProgress || pacing.loop().nowNanos() - reportedNanos >= REPORT_NANOS) {
            report(SessionReport.Phase.RUNNING, "");
        }
        pump();
    }

    public final void receive(Message.SessionDataAck ack) {
        if (ack.baseLane()) {
            baseFrameAcknowledged();
        } else {
            framesInFlight--;
        }
        pump();
    }

    /// Sends what the windows allow, once the replica has accepted.
    public final void pump() {
        if (contract == null || lastAck == null) {
            return;
        }
        ReplicationSettings settings = pacing.settings();
        StoreLog log = store.log();
        while (!ended
                && !reading
                && framesInFlight < settings.sessionWindowFrames()
                && !pacing.mustShed((long) framesInFlight * settings.frameBytes())
                && sentLsn < laneEndLsn(contract)) {
            if (sentLsn < log.retainedAfterLsn()) {
                listener.sessionFailed("the replica was too slow, and the WAL that it needs is no longer kept");
            } else if (sentLsn >= log.appliedLsn()) {
                send(log.recentRecords(sentLsn, laneEndLsn(contract), settings.frameBytes()));
            } else {
                reading = true;
                log.readRecords(sentLsn, laneEndLsn(contract), settings.frameBytes(), list -> {
                    reading = false;
                    send(list);
                    pump();
                });
            }
        }
        if (!ended) {
            pumpBase();
        }
    }

    private void send(List<WalRecord> list) {
        if (ended) {
            return;
        }
        if (list.isEmpty()) {
            redundancy.walDamaged();
            listener.sessionFailed("the WAL that the replica needs is damaged on the primary");
            return;
        }
        StoreLog log = store.log();
        if (sentLsn < log.history().firstLsn()) {
            listener.sessionFailed("the replica is too many epochs behind");
            return;
        }
        List<WalRecord> allowed = sendable(requireNonNull(contract), list);
        Records records = Records.after(sentLsn, allowed, log.history(), log.committedLsn());
        if (!ended && !records.list().isEmpty()) {
            sentLsn = records.last().lsn();
            framesInFlight++;
            sent(records);
            channel.send(new Message.SessionData.Wal(id, records));
        }
    }

    /// Only the primary ends a session well (R11).
    private void complete(Message.SessionAck ack, Contract agreed) {
        if (ack.baseComplete() && ack.achievedLsn() >= agreed.targetLsn()) {
            end(Message.SessionControl.Order.ACCEPT_COMPLETION, SessionReport.Phase.COMPLETED, "");
            listener.sessionCompleted();
        } else {
            listener.sessionFailed("the replica claimed completion short of the target");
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
            channel.send(new Message.SessionControl(order, contract));
            report(phase, detail);
        }
        release();
    }

    private void report(SessionReport.Phase phase, String detail) {
        if (contract == null || lastAck == null) {
            return;
        }
        reportedNanos = pacing.loop().nowNanos();
        Contract.Rebuild rebuild = contract.rebuild();
        onReport.accept(new SessionReport(
                channel.volumeId(),
                channel.replica(),
                channel.epoch(),
                id,
                contract.kind(),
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
