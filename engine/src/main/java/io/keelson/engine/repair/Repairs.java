package io.keelson.engine.repair;

import static java.util.Objects.requireNonNull;

import io.keelson.authority.Position;
import io.keelson.engine.block.RegionCopy;
import io.keelson.engine.flow.ReplicationSettings;
import io.keelson.engine.log.ChangeWatch;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.RepairResult;
import io.keelson.engine.wire.RepairStep;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/// Repairs regions: fetches every replica's copy, picks the good blocks, and has each damaged replica mend its own.
final class Repairs {
    private static final int MAX_RUNNING = 8;
    /// Past this many, a scrub finds what is not remembered.
    private static final int MAX_REMEMBERED = 4096;

    private final Store store;
    private final RepairRequests requests;
    private final Consumer<RotFinding> onFinding;
    private final Duration timeout;
    /// Who waits for each repair, running or not.
    private final Map<Place, List<Consumer<Result>>> wanted = new HashMap<>();
    private final Deque<Place> queue = new ArrayDeque<>();
    /// To be looked at again when a replica comes into sync: it may bring a good copy, or need one.
    private final Set<Place> postponed = new LinkedHashSet<>();
    private final Map<Place, Long> reportedLost = new HashMap<>();
    private List<String> inSync = List.of();
    private int running;

    record Place(long view, long region) {}

    /// It is true of the head of the log at the moment that it is given.
    ///
    /// @param good the blocks that some replica has right
    /// @param lost the blocks that none has right, with every replica heard
    /// @param mended how many blocks were rewritten, on all replicas together
    /// @param settled no damage is left but for `lost`
    record Result(RegionCopy good, long lost, int mended, boolean settled, Optional<Copies.Difference> difference) {}

    Repairs(Store store, RepairRequests requests, ReplicationSettings settings, Consumer<RotFinding> onFinding) {
        this.store = store;
        this.requests = requests;
        this.onFinding = onFinding;
        // A rebuild may wait for a repair, and must not run into its own deadline.
        this.timeout = settings.sessionDeadline().dividedBy(3);
    }

    /// Makes one attempt, with the replicas that are in reach.
    void repair(Place place, Consumer<Result> done) {
        if (!wanted.containsKey(place)) {
            queue.addLast(place);
        }
        wanted.computeIfAbsent(place, _ -> new ArrayList<>()).add(done);
        startNext();
    }

    void postpone(Place place) {
        if (postponed.size() < MAX_REMEMBERED && store.repair().views().contains(place.view)) {
            postponed.add(place);
        }
    }

    void peersChanged() {
        List<String> before = inSync;
        inSync = requests.inSync();
        if (!before.containsAll(inSync)) {
            List<Place> due = List.copyOf(postponed);
            postponed.clear();
            due.forEach(place -> repair(place, _ -> {}));
        }
    }

    private void startNext() {
        while (running < MAX_RUNNING && !queue.isEmpty()) {
            running++;
            new Attempt(queue.removeFirst()).fetch();
        }
    }

    private void reportLost(Place place, long lost) {
        long news = lost & ~reportedLost.getOrDefault(place, 0L);
        if (lost == 0) {
            reportedLost.remove(place);
        } else if (reportedLost.size() < MAX_REMEMBERED) {
            reportedLost.put(place, lost);
        }
        long firstBlock = store.geometry().firstBlock(place.region) + Long.numberOfTrailingZeros(news);
        onFinding.accept(
                RotFinding.ofBlocks(store, RotFinding.Kind.BLOCKS_LOST, Long.bitCount(news), place.view, firstBlock));
    }

    private final class Attempt {
        private final Place place;
        private final ChangeWatch watch;

        Attempt(Place place) {
            this.place = place;
            this.watch = requests.watch(place.view);
        }

        void fetch() {
            var fetch = new RepairStep.Fetch(requests.committed(), place.view, place.region);
            requests.ask(requests.members(), _ -> fetch, timeout, this::suffice, answers -> mend(copies(answers)));
        }

        private long changed() {
            return store.geometry().mask(place.region, watch.changedBlocks());
        }

        private Copies copies(Map<String, RepairResult> answers) {
            return Copies.of(place.region, store.geometry(), requests.inspections(answers));
        }

        private boolean suffice(Map<String, RepairResult> answers) {
            Copies copies = copies(answers);
            return answers.containsKey(requests.self())
                    && (copies.damagedAnywhere() & ~copies.best().present()) == 0;
        }

        /// What has not changed since the fetch is as right at the present commit position as it was then.
        private void mend(Copies copies) {
            RegionCopy good = copies.best().only(~changed());
            Position asOf = requests.committed();
            List<String> damaged = copies.byReplica().keySet().stream()
                    .filter(replica -> (copies.damagedIn(replica) & good.present()) != 0)
                    .toList();
            requests.ask(
                    damaged,
                    replica -> new RepairStep.Mend(asOf, place.view, good.only(copies.damagedIn(replica))),
                    timeout,
                    answers -> answers.containsKey(requests.self()),
                    answers -> finish(copies, good, answers.values(), answers.size() == damaged.size()));
        }

        private void finish(Copies copies, RegionCopy good, Collection<RepairResult> mends, boolean allMended) {
            long unchanged = ~changed();
            watch.close();
            long missing = copies.damagedAnywhere() & ~good.present() & unchanged;
            boolean allHeard = copies.byReplica().keySet().containsAll(requests.holders());
            boolean ownHeard = copies.byReplica().containsKey(requests.self());
            int mended = mends.stream()
                    .mapToInt(mend -> mend instanceof RepairResult.Mended(var count) ? count : 0)
                    .sum();
            boolean settled = ownHeard && allMended && (allHeard || missing == 0);
            RegionCopy current = good.only(ownHeard ? unchanged : 0);
            var result =
                    new Result(current, allHeard ? missing : 0, mended, settled, copies.firstDifference(~unchanged));
            if (allHeard) {
                reportLost(place, missing);
            }
            if (!settled) {
                postpone(place);
            }
            running--;
            requireNonNull(wanted.remove(place)).forEach(waiter -> waiter.accept(result));
            startNext();
        }
    }
}
