package io.keelson.engine.log;

import io.keelson.authority.Authority;
import io.keelson.authority.Position;
import io.keelson.engine.block.RecoveryPoints;
import io.keelson.engine.store.StoreLog;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// A primary's record of the LSN that each replica would recover from. It hands that to its store, from where the
/// live lanes take it to the others.
final class Retention {
    /// An identity has no spaces, so the key of a second need cannot be mistaken for one.
    private static final String FLOOR = " floor";

    private final StoreLog store;
    private final Runnable noticeDue;
    private final Map<String, Long> needs = new TreeMap<>();

    /// @param noticeDue has [#publish] called soon, and the followers told
    Retention(StoreLog store, Runnable noticeDue) {
        this.store = store;
        this.noticeDue = noticeDue;
        needs.putAll(store.recoveryPoints().lsnByReplica());
    }

    /// Where a replica would catch up from; 0 if nothing is known of it.
    long of(String replica) {
        return needs.getOrDefault(replica, 0L);
    }

    /// Forgets the replicas that are gone. One of which nothing is known may need all that the store has kept.
    void follow(Authority authority, String primary) {
        needs.keySet().removeIf(key -> authority.member(key.replace(FLOOR, "")).isEmpty());
        for (Authority.Member member : authority.members()) {
            if (!member.replica().equals(primary)) {
                needs.putIfAbsent(member.replica(), store.retainedAfterLsn());
            }
        }
        publish();
        noticeDue.run();
    }

    /// Notes where a replica would catch up from. A need that only moves on, as with each acknowledgement, can wait
    /// for the next notice.
    ///
    /// @param lsn negative for none
    void note(String replica, long lsn) {
        Long previous = lsn < 0 ? needs.remove(replica) : needs.put(replica, lsn);
        if (previous == null ? lsn >= 0 : lsn < previous) {
            publish();
            noticeDue.run();
        } else if (previous != null && lsn > previous) {
            noticeDue.run();
        }
    }

    /// Notes the floor of a replica that is being rebuilt, so that a delta can start there again.
    void noteFloor(String replica, @Nullable Position floor) {
        note(replica + FLOOR, floor == null ? -1 : floor.lsn());
    }

    void publish() {
        store.retain(new RecoveryPoints(new TreeMap<>(needs)));
    }
}
