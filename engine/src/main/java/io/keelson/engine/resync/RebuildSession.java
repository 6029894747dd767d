package io.keelson.engine.resync;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Position;
import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.LostBlocks;
import io.keelson.engine.block.RebuildProgress;
import io.keelson.engine.block.WalRecord;
import io.keelson.engine.flow.JobQueue;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.store.rebuild.BaseSource;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Sends a frozen view and, at the same time, the committed WAL from the view's position on (R7).
///
/// The WAL lane's records belong to the last view alone, so it opens once the learner holds the snapshots before that
/// view. It carries a new snapshot only once the learner holds the last view too (R13).
public final class RebuildSession extends Session {
    /// While clients are active, the base lane rests this many times as long as each of its frames took.
    private static final int REST_FACTOR = 4;
    private static final Duration MAX_REST = Duration.ofMillis(200);
    private static final int MAX_YIELDING_SESSIONS = 3;

    private final JobQueue.Ticket ticket;
    private final Alarm rest;
    private final Learner learner;
    private @Nullable BaseSource source;
    private int framesInFlight;
    private boolean reading;
    private long frameStartNanos;
    /// The last record before a snapshot that the WAL lane has met, while the base is not whole.
    private long lsnBeforeSnapshot = Long.MAX_VALUE;

    /// What the primary knows of the replica that it rebuilds.
    ///
    /// @param trusted as much of its blocks as lies on the primary's own history (R9)
    /// @param newestKept it has all snapshots up to this number (R13)
    /// @param highest the latest committed position that it has taken in
    /// @param superseded how often snapshots have superseded this rebuild so far
    public record Learner(RebuildProgress trusted, long newestKept, Position highest, int superseded) {}

    RebuildSession(Setup setup, long id, Channel channel, Listener listener, Learner learner, JobQueue rebuilds) {
        super(setup, id, channel, listener);
        this.learner = learner;
        this.rest = new Alarm(pacing.loop(), this::pump);
        this.ticket = rebuilds.join(redundancy::copiesInSync, this::freeze);
    }

    /// Whether snapshots have held the WAL lane back.
    public boolean wasHeldBack() {
        return lsnBeforeSnapshot < Long.MAX_VALUE
                || (source != null && !source.snapshots().sent().isEmpty());
    }

    @Override
    long laneEndLsn(Contract agreed) {
        if (viewsLacking(agreed) > 1) {
            return agreed.base().lsn();
        }
        long committedLsn = store.log().committedLsn();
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
        long windowBytes = (long) pacing.settings().sessionWindowFrames()
                * pacing.settings().frameBytes();
        if (learner.superseded == 0 && bytesTotal(agreed) - bytesSent > windowBytes) {
            listener.sessionFailed("a snapshot superseded the session, and the rebuild resumes from a later base");
        }
        return before;
    }

    @Override
    long bytesTotal(Contract agreed) {
        return requireNonNull(agreed.rebuild()).totalBytes();
    }

    @Override
    void pumpBase() {
        int window = yields() ? 1 : pacing.settings().sessionWindowFrames();
        if (source != null && !source.isExhausted() && !reading && !rest.isSet() && framesInFlight < window) {
            reading = true;
            frameStartNanos = pacing.loop().nowNanos();
            source.read(pacing.settings().frameBytes(), this::repairAndSend, this::fail);
        }
    }

    @Override
    void baseFrameAcknowledged() {
        framesInFlight--;
        if (yields()) {
            long tookNanos = pacing.loop().nowNanos() - frameStartNanos;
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
    private void freeze() {
        store.log().commit(learner.highest);
        listener.pinMoved(store.log().appliedLsn());
        store.rebuild().openBase(store.log().committedLsn(), learner.trusted, learner.newestKept, (opened, delta) -> {
            if (hasEnded()) {
                opened.release();
                return;
            }
            source = opened;
            int copies = redundancy.copiesInSync();
            var rebuild = new Contract.Rebuild(
                    delta, learner.trusted, opened.snapshots(), opened.totalBytes(), opened.reservationBytes(), copies);
            offer(opened.position(), store.log().committedLsn(), rebuild);
        });
    }

    private int viewsLacking(Contract agreed) {
        return requireNonNull(agreed.rebuild()).snapshots().sent().size() + 1 - viewsHeld();
    }

    /// A rebuild that snapshots keep holding back would never overtake the clients if it yielded to them.
    private boolean yields() {
        return learner.superseded < MAX_YIELDING_SESSIONS && pacing.hasActiveClients();
    }

    private void repairAndSend(BaseBatch batch) {
        BaseSource from = requireNonNull(source);
        if (hasEnded() || !LostBlocks.anyMarked(batch)) {
            send(batch);
        } else {
            redundancy.repairBase(from.currentView(), from.position().lsn(), batch, this::send);
        }
    }

    private void fail(String problem) {
        if (!hasEnded()) {
            listener.sessionFailed(problem);
        }
    }

    private void send(BaseBatch batch) {
        reading = false;
        if (hasEnded()) {
            return;
        }
        framesInFlight++;
        bytesSent += batch.data().readableBytes();
        channel.send(new Message.SessionData.Base(id(), batch));
        pump();
    }
}
