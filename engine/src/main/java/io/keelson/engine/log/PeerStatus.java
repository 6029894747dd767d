package io.keelson.engine.log;

import io.keelson.authority.PeerState;
import io.keelson.engine.wire.Channel;

/// How another replica stands, as the primary sees it.
///
/// @param inReach it has a complete store, and takes records
/// @param mayHoldData false only while it is being filled from nothing
/// @param lagRecords committed, and not known to be in its log
/// @param lagNanos for how long it has been out of sync under this primary; 0 while it is in sync
public record PeerStatus(
        Channel channel, PeerState state, boolean inReach, boolean mayHoldData, long lagRecords, long lagNanos) {
    public String replica() {
        return channel.replica();
    }
}
