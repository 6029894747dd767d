package io.keelson.engine.replication;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.authority.Position;
import io.keelson.engine.wire.Contract;
import io.keelson.engine.wire.Records;

/// Replays the WAL from the pin to a frozen target, while the peer's live lane carries what lies beyond (R5).
final class CatchUpSession extends Session {
    private final Position pin;
    private long recordsSent;

    CatchUpSession(Peer peer, Position pin) {
        super(peer);
        this.pin = pin;
    }

    void start() {
        offer(new Contract(id, pin, primary.store.head().lsn(), settings.sessionDeadline(), null));
    }

    @Override
    long laneEndLsn(Contract agreed) {
        return agreed.targetLsn();
    }

    /// An estimate from the records sent so far: the WAL's index does not keep their sizes.
    @Override
    long bytesTotal(Contract agreed) {
        long records = agreed.targetLsn() - pin.lsn();
        return bytesSent + (records - recordsSent) * (recordsSent == 0 ? BLOCK_BYTES : bytesSent / recordsSent);
    }

    @Override
    void sent(Records records) {
        recordsSent += records.list().size();
        bytesSent += records.weight();
    }

    @Override
    void pumpBase() {}

    @Override
    void baseFrameAcknowledged() {}

    @Override
    void release() {}
}
