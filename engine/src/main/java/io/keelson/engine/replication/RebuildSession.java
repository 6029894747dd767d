package io.keelson.engine.replication;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Position;
import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.store.Store;
import io.keelson.engine.store.rebuild.BaseSource;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Sends a frozen view and, at the same time, the committed WAL from the view's position on (R7).
///
/// The WAL lane's records belong to the last view alone, so it opens once the learner holds the snapshots before that
/// view. It carries a new snapshot only once the learner holds the last view too (R13).
final class RebuildSession extends Session {
    /// While clients are active, the base lane rests this many times as long as each of its frames took.
    private static final int REST_FACTOR = 4;

    private static final Duration MAX_REST = Duration.ofMillis(200);
    private static final int MOST_PATIENT_SESSIONS = 3;

    private final RebuildQueue.Ticket ticket;
    private final Alarm rest;
    private final int superseded;
    private @Nullable BaseSource source;
    private int framesInFlight;
    private boolean reading;
    private long frameStartNanos;

    /// The last record before a snapshot that the WAL lane has met, while the base is not whole.
    private long lsnBeforeSnapshot = Long.MAX_VALUE;

    /// @param highest the latest committed position that the learner has taken in
    /// @param superseded how often snapshots have superseded this rebuild so far
    RebuildSession(Peer peer, Recovery.Rebuild decided, Position highest, int superseded) {
        super(peer);
        this.superseded = superseded;
        this.rest = new Alarm(primary.services.loop(), this::pump);
        this.ticket = primary.services.rebuildsOut().join(primary::copiesInSync, () -> freeze(decided, highest));
    }

    void advancePin(long lsn) {
        primary.needs.note(peer.replica, lsn);
    }

    /// Whether snapshots have held the WAL lane back.
    boolean wasHeldBack() {
        return lsnBeforeSnapshot < Long.MAX_VALUE
                || (source != null && !source.snapshots().sent().isEmpty());
    }

    @Override
    long laneEndLsn(Contract agreed) {
        if (viewsLacking(agreed) > 1) {
            return agreed.base().lsn();
        }
        long committedLsn = primary.store.committedLsn();
        return viewsLacking(agreed) > 0 ? Math.min(committedLsn, lsnBeforeSnapshot) : committedLsn;
    }

    /// A snapshot supersedes a session with much left to send, which frees its view and pin. That happens once in a
    /// rebuild, or frequent snapshots would never let it end. Otherwise the snapshot waits for the base.
    @Override
    List<WalRecord> sendable(Contract agreed, List<WalRecord> list) {
        List<WalRecord> before = list.stream()
                .takeWhile(record -> !(record.change() instanceof Change.Take))
                .toList();
        if (before.size() == list.size() || viewsLacking(agreed) <= 0) {
            return list;
        }
        lsnBeforeSnapshot = list.get(before.size()).lsn() - 1;
        long windowBytes = (long) settings.sessionWindowFrames() * settings.frameBytes();
        if (superseded == 0 && bytesTotal(agreed) - bytesSent > windowBytes) {
            peer.sessionFailed("a snapshot superseded the session, and the rebuild resumes from a later base");
        }
        return before;
    }

    @Override
    long bytesTotal(Contract agreed) {
        return requireNonNull(agreed.rebuild()).totalBytes();
    }

    @Override
    void sent(Records records) {}

    @Override
    void pumpBase() {
        int window = yields() ? 1 : settings.sessionWindowFrames();
        if (source != null && !source.isExhausted() && !reading && !rest.isSet() && framesInFlight < window) {
            reading = true;
            frameStartNanos = primary.services.loop().nowNanos();
            source.read(settings.frameBytes(), this::repairAndSend, this::fail);
        }
    }

    @Override
    void baseFrameAcknowledged() {
        framesInFlight--;
        if (yields()) {
            long tookNanos = primary.services.loop().nowNanos() - frameStartNanos;
            rest.set(Duration.ofNanos(Math.min(REST_FACTOR * tookNanos, MAX_REST.toNanos())));
        }
    }

    @Override
    void release() {
        ticket.close();
        rest.cancel();
        if (source != null) {
            source.release();
        }
    }

    /// The base is never older than anything that the learner has taken in (R10). A new primary may not know yet that
    /// so much is committed, so it takes the learner's word as a commit notice.
    private void freeze(Recovery.Rebuild decided, Position highest) {
        Store store = primary.store;
        store.commit(highest);
        advancePin(store.appliedLsn());
        store.openBase(store.committedLsn(), decided.trusted(), decided.newestKept(), (opened, delta) -> {
            if (hasEnded()) {
                opened.release();
                return;
            }
            source = opened;
            var rebuild = new Contract.Rebuild(
                    delta,
                    decided.trusted(),
                    opened.snapshots(),
                    opened.totalBytes(),
                    opened.reservationBytes(),
                    primary.copiesInSync());
            offer(new Contract(id, opened.position(), store.committedLsn(), settings.sessionDeadline(), rebuild));
        });
    }

    private int viewsLacking(Contract agreed) {
        return requireNonNull(agreed.rebuild()).snapshots().sent().size() + 1 - viewsHeld();
    }

    /// A rebuild that snapshots keep holding back would never overtake the clients if it yielded to them.
    private boolean yields() {
        return superseded < MOST_PATIENT_SESSIONS && primary.services.activity().isRecent();
    }

    private void repairAndSend(BaseBatch batch) {
        BaseSource from = requireNonNull(source);
        if (!hasEnded()) {
            primary.integrity.repairBase(from.currentView(), from.position().lsn(), batch, this::send);
        }
    }

    private void fail(String problem) {
        if (!hasEnded()) {
            peer.sessionFailed(problem);
        }
    }

    private void send(BaseBatch batch) {
        reading = false;
        if (hasEnded()) {
            return;
        }
        framesInFlight++;
        bytesSent += batch.data().readableBytes();
        peer.send(new Message.SessionData.Base(id, batch));
        pump();
    }
}
