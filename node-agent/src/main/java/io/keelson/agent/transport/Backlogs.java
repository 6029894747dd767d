package io.keelson.agent.transport;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;

/// Caps what waits to be sent on all links together. Senders keep windows, but each volume has its own, and a peer
/// that asks without reading keeps none. Any link may end at any time, so ending one loses nothing.
final class Backlogs {
    static final long MAX_BYTES = 1L << 30;

    /// The queues are added up only when one is this long.
    private static final long NOTABLE_BYTES = 8 << 20;

    private Backlogs() {}

    static void enforce(Link grown, Collection<Link> all) {
        if (grown.backlogBytes() > NOTABLE_BYTES && total(all) > MAX_BYTES) {
            Collections.max(all, Comparator.comparingLong(Link::backlogBytes))
                    .end("over " + (MAX_BYTES >> 20) + " MiB waited to be sent, and most of all to this node");
        }
    }

    private static long total(Collection<Link> links) {
        long bytes = 0;
        for (Link link : links) {
            bytes += link.backlogBytes();
        }
        return bytes;
    }
}
