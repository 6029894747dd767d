package io.keelson.operator.cluster;

import io.keelson.authority.Authority;
import java.util.HashMap;
import java.util.Map;

/// How many bytes of replicas each disk has been promised. It counts placements that are still being written, which
/// no watch shows yet, so that volumes created together see each other.
public final class ProvisionedSpace {
    private final Map<String, Authority> recorded = new HashMap<>();
    private final Map<String, Authority> reserved = new HashMap<>();
    private final Map<Place, Long> totals = new HashMap<>();

    private record Place(String node, String disk) {}

    synchronized long bytesOn(String node, String disk) {
        return totals.getOrDefault(new Place(node, disk), 0L);
    }

    /// Takes in an authority that the API server holds, unless a later one is known.
    synchronized void record(Authority authority) {
        String id = authority.volumeId();
        Authority known = recorded.get(id);
        if (known == null || authority.revision() >= known.revision()) {
            change(id, () -> recorded.put(id, authority));
        }
    }

    /// Counts an authority that is about to be written, until [#settle].
    public synchronized void reserve(Authority authority) {
        change(authority.volumeId(), () -> reserved.put(authority.volumeId(), authority));
    }

    public synchronized void settle(Authority authority, boolean written) {
        if (written) {
            record(authority);
        }
        change(authority.volumeId(), () -> reserved.remove(authority.volumeId()));
    }

    synchronized void forget(String volumeId) {
        change(volumeId, () -> recorded.remove(volumeId));
    }

    private void change(String volumeId, Runnable change) {
        count(volumeId, -1);
        change.run();
        count(volumeId, 1);
    }

    private void count(String volumeId, int sign) {
        Authority authority = reserved.getOrDefault(volumeId, recorded.get(volumeId));
        if (authority != null) {
            for (Authority.Member member : authority.members()) {
                var place = new Place(member.node(), member.disk());
                totals.merge(place, sign * authority.spec().sizeBytes(), Long::sum);
            }
        }
    }
}
