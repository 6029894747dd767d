package io.keelson.agent.replication;

import static java.util.Objects.requireNonNull;

import io.keelson.agent.host.Alarm;
import io.keelson.agent.protocol.Contract;
import io.keelson.agent.protocol.Message;
import io.keelson.agent.protocol.Records;
import io.keelson.agent.store.BaseBatch;
import io.keelson.agent.store.BaseSource;
import io.keelson.agent.store.RebuildProgress;
import io.keelson.agent.store.Store;
import io.keelson.authority.Position;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// Sends a frozen view and, at the same time, the committed WAL from the view's position on (R7).
final class RebuildSession extends Session {
    /// While clients are active, the base lane rests this many times as long as each of its frames took.
    private static final int REST_FACTOR = 4;

    private static final Duration MAX_REST = Duration.ofMillis(200);

    private final RebuildQueue.Ticket ticket;
    private final Alarm rest;
    private @Nullable BaseSource source;
    private int framesInFlight;
    private boolean reading;
    private long frameStartNanos;

    /// @param highest the latest committed position that the learner has taken in
    RebuildSession(Peer peer, RebuildProgress trusted, Position highest) {
        super(peer);
        this.rest = new Alarm(primary.services.loop(), this::pump);
        this.ticket = primary.services.rebuildsOut().join(primary::copiesInSync, () -> freeze(trusted, highest));
    }

    void advancePin(long lsn) {
        primary.need(peer.replica, lsn);
    }

    @Override
    long laneEndLsn(Contract agreed) {
        return primary.store.committedLsn();
    }

    @Override
    long bytesTotal(Contract agreed) {
        return requireNonNull(agreed.rebuild()).totalBytes();
    }

    @Override
    void sent(Records records) {}

    @Override
    void pumpBase() {
        int window = primary.services.activity().isRecent() ? 1 : settings.sessionWindowFrames();
        if (source != null && !source.isExhausted() && !reading && !rest.isSet() && framesInFlight < window) {
            reading = true;
            frameStartNanos = primary.services.loop().nowNanos();
            source.read(settings.frameBytes(), this::send, problem -> {
                if (!hasEnded()) {
                    peer.sessionFailed(problem);
                }
            });
        }
    }

    @Override
    void baseFrameAcknowledged() {
        framesInFlight--;
        if (primary.services.activity().isRecent()) {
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
    private void freeze(RebuildProgress trusted, Position highest) {
        Store store = primary.store;
        store.commit(highest);
        advancePin(store.appliedLsn());
        store.openBase(store.committedLsn(), trusted, (opened, delta) -> {
            if (hasEnded()) {
                opened.release();
                return;
            }
            source = opened;
            var rebuild = new Contract.Rebuild(
                    delta, trusted, opened.totalBytes(), opened.reservationBytes(), primary.copiesInSync());
            offer(new Contract(id, opened.position(), store.committedLsn(), settings.sessionDeadline(), rebuild));
        });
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
