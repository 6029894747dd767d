package io.keelson.engine.repair;

import io.keelson.engine.block.BaseBatch;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.log.ReplicatedLog;
import io.keelson.engine.resync.Session;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Message;
import io.netty.buffer.ByteBuf;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/// A primary's care against rot, on all of its replicas.
public final class Repairer implements ReplicatedLog.Listener, Session.Redundancy {
    private final Store store;
    private final Pacing pacing;
    private final Consumer<RotFinding> onFinding;
    private final RepairRequests requests;
    private final Repairs repairs;
    private @Nullable Scrub scrub;
    private boolean ended;

    /// @param own answers for the primary's own store
    public Repairer(String replica, ReplicatedLog log, RepairResponder own) {
        this.store = own.store();
        this.pacing = own.pacing();
        this.onFinding = own.onFinding();
        this.requests = new RepairRequests(replica, log, own);
        this.repairs = new Repairs(store, requests, pacing.settings(), onFinding);
    }

    /// Interrupts any earlier scrub, and goes on from `from`.
    ///
    /// @param requested a person waits for the result, so it slows down only for clients
    public void scrub(ScrubProgress from, boolean requested, Consumer<ScrubProgress> listener) {
        interruptScrub();
        scrub = new Scrub(store, pacing, requests, repairs, from, requested, listener);
        scrub.survey();
    }

    /// Takes over a read that has met a damaged block.
    ///
    /// @param upToLsn the position to read at, at each attempt
    /// @param wanted whether anyone still waits
    /// @param done is lent the data, and gets nothing if a block is lost
    public void reread(
            long firstBlock,
            int count,
            LongSupplier upToLsn,
            BooleanSupplier wanted,
            Consumer<Optional<ByteBuf>> done) {
        var reader = new RepairedRead.Reader(upToLsn, () -> !ended && wanted.getAsBoolean(), done);
        new RepairedRead(store, pacing.loop(), repairs, firstBlock, count, reader).repair();
    }

    /// Makes one attempt at blocks of a snapshot that a reader could not have.
    public void repairSnapshot(long number, long firstBlock, long endBlock) {
        for (long region : store.geometry().regionsOf(firstBlock, endBlock)) {
            repairs.repair(new Repairs.Place(number, region), _ -> {});
        }
    }

    public void receive(String node, String replica, Message.RepairReply reply) {
        requests.receive(node, replica, reply);
    }

    @Override
    public void repairBase(long view, long baseLsn, BaseBatch batch, Consumer<BaseBatch> done) {
        new BaseRepair(store, pacing.loop().allocator(), repairs, view, baseLsn, batch, done).start();
    }

    @Override
    public int copiesInSync() {
        return requests.inSync().size();
    }

    @Override
    public void walDamaged() {
        onFinding.accept(RotFinding.in(store, RotFinding.Kind.FILES_REPAIRED, 1, "retained WAL, which it gave up"));
    }

    @Override
    public void peersChanged() {
        requests.peersChanged();
        repairs.peersChanged();
    }

    @Override
    public void ended() {
        ended = true;
        requests.stop();
        interruptScrub();
    }

    private void interruptScrub() {
        if (scrub != null) {
            scrub.interrupt();
        }
    }
}
