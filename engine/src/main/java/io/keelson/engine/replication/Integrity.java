package io.keelson.engine.replication;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.block.Change;
import io.keelson.engine.block.LostBlocks;
import io.keelson.engine.wire.Message;
import io.netty.buffer.ByteBuf;
import java.util.Collection;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/// A primary's care against rot, on all of its replicas.
public final class Integrity {
    private final Primary primary;
    private final Polls polls;
    private final Overwrites overwrites;
    private final Repairs repairs;
    private @Nullable Scrub scrub;
    private boolean stopped;

    /// @param peers a live view
    Integrity(Primary primary, String replica, Collection<Peer> peers) {
        this.primary = primary;
        this.polls = new Polls(primary, replica, peers);
        this.overwrites = new Overwrites(primary.store);
        this.repairs = new Repairs(primary, polls, overwrites);
    }

    /// Interrupts any earlier scrub, and goes on from `from`.
    ///
    /// @param requested a person waits for the result, so it slows down only for clients
    public void scrub(ScrubProgress from, boolean requested, Consumer<ScrubProgress> listener) {
        interruptScrub();
        scrub = new Scrub(primary, polls, overwrites, repairs, from, requested, listener);
        scrub.survey();
    }

    /// Takes over a read that has met a damaged block.
    void reread(
            long firstBlock,
            int count,
            LongSupplier upToLsn,
            BooleanSupplier wanted,
            Consumer<Optional<ByteBuf>> done) {
        var reader = new Reread.Reader(upToLsn, () -> !stopped && wanted.getAsBoolean(), done);
        new Reread(primary, repairs, firstBlock, count, reader).repair();
    }

    /// Passes a batch of a base on, with as many of its damaged blocks repaired as can be.
    void repairBase(long view, long baseLsn, BaseBatch batch, Consumer<BaseBatch> done) {
        if (!LostBlocks.anyMarked(batch)) {
            done.accept(batch);
        } else {
            new BaseRepair(primary, repairs, view, baseLsn, batch, done).start();
        }
    }

    /// Makes one attempt at blocks of a snapshot that a reader could not have.
    void repairSnapshot(long number, long firstBlock, long endBlock) {
        int chunkBlocks = primary.store.examiner().chunkBlocks();
        for (long chunk = firstBlock / chunkBlocks; chunk * chunkBlocks < endBlock; chunk++) {
            repairs.repair(new Repairs.Place(number, chunk), _ -> {});
        }
    }

    void appended(Change change) {
        overwrites.appended(change);
    }

    void receive(String replica, Message.Testify answer) {
        polls.receive(replica, answer);
    }

    void peersChanged() {
        polls.peersChanged();
        repairs.peersChanged();
    }

    void stop() {
        stopped = true;
        polls.stop();
        interruptScrub();
    }

    private void interruptScrub() {
        if (scrub != null) {
            scrub.interrupt();
        }
    }
}
