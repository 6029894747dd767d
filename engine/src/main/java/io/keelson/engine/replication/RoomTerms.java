package io.keelson.engine.replication;

import io.keelson.engine.wire.Operation;

/// Which writes of one connection a primary may hand back for lack of room.
///
/// An attachment lets reads and trims pass such a write, which is right only if it has never been stored. So resent
/// writes are always taken (T3).
final class RoomTerms {
    private int resendsLeft;
    private boolean awaited;

    void expectResends(int count) {
        resendsLeft = count;
    }

    boolean takes(Operation.Writing operation, WriteAdmission admission) {
        if (resendsLeft > 0) {
            resendsLeft--;
            return true;
        }
        return !operation.needsRoom() || admission.admit();
    }

    void await() {
        awaited = true;
    }

    /// Returns whether the attachment waits to hear of room, which it then no longer does.
    boolean takeWaiter() {
        boolean waited = awaited;
        awaited = false;
        return waited;
    }
}
