package io.keelson.engine.resync;

import io.keelson.engine.block.Change;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Network;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Message;
import io.keelson.engine.wire.Records;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/// Appends the replay lane, and holds the live lane back until the two meet, so that the log never has a gap (R5).
public final class IncomingCatchUp extends IncomingSession {
    private final LogReceiver log;
    private final Pacing pacing;
    private final List<Records> held = new ArrayList<>();
    private long heldBytes;
    private boolean completed;

    public IncomingCatchUp(
            Contract contract, Store store, Consumer<Message.ToPrimary> primary, LogReceiver log, Pacing pacing) {
        super(contract, store, primary);
        this.log = log;
        this.pacing = pacing;
    }

    @Override
    public void start() {
        if (store.rebuild().progress().isEmpty() && store.log().head().equals(contract.base())) {
            acknowledge(Message.SessionAck.Phase.ACCEPTED, 0, "");
        } else {
            fail("the log is not at the pin " + contract.base());
        }
    }

    @Override
    public boolean takeLive(Records records) {
        if (isReplayed()) {
            return log.offer(records);
        }
        if (!records.list().isEmpty() && pacing.mustShed(heldBytes)) {
            return false;
        }
        heldBytes += records.weight();
        if (heldBytes > 2L * pacing.settings().liveWindowBytes() + Network.MAX_FRAME_BYTES) {
            return false;
        }
        if (!held.isEmpty() && held.getLast().list().isEmpty()) {
            held.removeLast(); // A bare commit notice is outdated by whatever follows it.
        }
        records.list().forEach(record -> record.change().retain());
        held.add(records);
        return true;
    }

    @Override
    public void receive(Message.SessionData data) {
        if (!(data instanceof Message.SessionData.Wal(var _, var records))) {
            fail("a catch-up has no base");
            return;
        }
        if (!store.space().mayOverdraw()
                && records.list().stream().anyMatch(record -> record.change() instanceof Change.Write)) {
            fail("the replica's disk is full. Free some space on that disk, or replace the replica.");
            return;
        }
        append(records, log::offer);
        if (!isClosed() && isReplayed()) {
            boolean joined = held.stream().allMatch(log::offer);
            release();
            if (!joined) {
                fail("the live lane does not continue the replay");
            }
        }
    }

    @Override
    void report() {
        if (store.log().durableLsn() < contract.targetLsn()) {
            acknowledge(Message.SessionAck.Phase.PROGRESS, 0, "");
        } else if (!completed) {
            completed = true;
            acknowledge(Message.SessionAck.Phase.COMPLETED, store.log().durableLsn(), "");
        }
    }

    @Override
    void release() {
        held.forEach(records -> records.list().forEach(record -> record.change().release()));
        held.clear();
    }

    private boolean isReplayed() {
        return store.log().head().lsn() >= contract.targetLsn();
    }
}
