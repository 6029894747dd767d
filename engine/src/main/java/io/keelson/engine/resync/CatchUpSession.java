package io.keelson.engine.resync;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.authority.Position;
import io.keelson.engine.wire.Channel;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Records;

/// Replays the WAL from the pin to a frozen target, while the peer's live lane carries what lies beyond (R5).
public final class CatchUpSession extends Session {
    private long recordsSent;

    CatchUpSession(Setup setup, long id, Channel channel, Listener listener, Position pin) {
        super(setup, id, channel, listener);
        offer(pin, store.log().head().lsn(), null);
    }

    @Override
    long laneEndLsn(Contract agreed) {
        return agreed.targetLsn();
    }

    /// An estimate from the records sent so far: the WAL's index does not keep their sizes.
    @Override
    long bytesTotal(Contract agreed) {
        long records = agreed.targetLsn() - agreed.base().lsn();
        return bytesSent + (records - recordsSent) * (recordsSent == 0 ? BLOCK_BYTES : bytesSent / recordsSent);
    }

    @Override
    void sent(Records records) {
        recordsSent += records.list().size();
        bytesSent += records.weight();
    }
}
