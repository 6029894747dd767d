package io.keelson.engine.repair;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.Inspection;
import io.keelson.engine.block.RegionCopy;
import io.keelson.engine.block.Snapshot;
import io.keelson.engine.flow.Pacing;
import io.keelson.engine.host.Backoff;
import io.keelson.engine.log.ChangeWatch;
import io.keelson.engine.store.Store;
import io.keelson.engine.wire.RepairResult;
import io.keelson.engine.wire.RepairStep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/// One pass over a volume and its snapshots. For each stretch every replica verifies its blocks on its own disk, as
/// of one position; the primary compares their checksums, and has what is damaged repaired.
final class Scrub {
    /// A stretch is surveyed this often before a replica that does not answer, or damage that stays, is passed over.
    private static final int MAX_ATTEMPTS = 8;
    private static final Duration MAX_PAUSE = Duration.ofSeconds(2);

    private final Store store;
    private final Pacing pacing;
    private final RepairRequests requests;
    private final Repairs repairs;
    private final boolean requested;
    private final Consumer<ScrubProgress> listener;
    private final Geometry geometry;
    private final Backoff retry;
    private final List<String> replicas;
    private long view;
    private long nextRegion;
    private long checkedBytes;
    private long repaired;
    private long lostBlocks;
    private String difference;
    private String gap;
    private int attempts;
    private boolean ended;

    /// @param listener hears of each stretch, and of the end
    Scrub(
            Store store,
            Pacing pacing,
            RepairRequests requests,
            Repairs repairs,
            ScrubProgress from,
            boolean requested,
            Consumer<ScrubProgress> listener) {
        this.store = store;
        this.pacing = pacing;
        this.requests = requests;
        this.repairs = repairs;
        this.requested = requested;
        this.listener = listener;
        this.geometry = store.geometry();
        this.retry = new Backoff(pacing.loop(), MAX_PAUSE, this::survey);
        this.replicas = new ArrayList<>(from.replicas().isEmpty() ? requests.members() : from.replicas());
        this.view = from.view();
        this.nextRegion = geometry.regionOf(Math.clamp(from.nextBlock(), 0, Blocks.END));
        this.checkedBytes = from.checkedBytes();
        this.repaired = from.repaired();
        this.lostBlocks = from.lostBlocks();
        this.difference = from.difference();
        this.gap = from.gap();
    }

    void interrupt() {
        end(ScrubProgress.State.INTERRUPTED);
    }

    void survey() {
        List<Long> views = store.repair().views();
        if (ended) {
            return;
        } else if (nextRegion >= geometry.regionOf(Blocks.END) || !views.contains(view)) {
            Optional<Long> next = views.stream()
                    .filter(older -> older != Snapshot.LIVE && (view == Snapshot.LIVE || older < view))
                    .findFirst();
            if (next.isEmpty()) {
                checkFiles();
                return;
            }
            view = next.get();
            nextRegion = 0;
        }
        ChangeWatch watch = requests.watch(view);
        var survey =
                new RepairStep.Survey(requests.committed(), view, nextRegion, requested, pacing.hasActiveClients());
        askAll(survey, answers -> {
            Map<String, Inspection> inspections = requests.inspections(answers);
            if (!ended && mayGoOnWith(inspections.keySet())) {
                compare(inspections, watch);
            }
            watch.close();
        });
    }

    private void askAll(RepairStep step, Consumer<Map<String, RepairResult>> done) {
        requests.ask(requests.members(), _ -> step, pacing.settings().sessionDeadline(), _ -> false, done);
    }

    /// Tries again, up to a point, if a replica that has been read so far is missing.
    private boolean mayGoOnWith(Set<String> answered) {
        replicas.retainAll(requests.members());
        if (!answered.containsAll(replicas) || answered.isEmpty()) {
            if (++attempts < MAX_ATTEMPTS || answered.isEmpty()) {
                retry.retry();
                return false;
            }
            replicas.retainAll(answered);
        }
        return true;
    }

    private void compare(Map<String, Inspection> inspections, ChangeWatch watch) {
        long reached = inspections.values().stream()
                .mapToLong(Inspection::endRegion)
                .min()
                .orElseThrow();
        var stretch = new Stretch(Math.max(reached, nextRegion + 1));
        List<Copies> regions = inspections.values().stream()
                .flatMap(inspection -> inspection.regions().stream())
                .map(RegionCopy::index)
                .filter(region -> region < reached)
                .distinct()
                .map(region -> Copies.of(region, geometry, inspections))
                .toList();
        for (Copies copies : regions) {
            stretch.bytes += (long) Long.bitCount(copies.presentAnywhere()) * BLOCK_BYTES;
            long changed = geometry.mask(copies.index(), watch.changedBlocks());
            // A survey takes on trust what a view shares with another, so only the fetch of a repair can prove a
            // difference.
            boolean mayDiffer =
                    difference.isEmpty() && copies.firstDifference(changed).isPresent();
            if (mayDiffer || (copies.damagedAnywhere() & ~changed) != 0) {
                stretch.awaited++;
                repairs.repair(new Repairs.Place(view, copies.index()), stretch::repaired);
            }
        }
        stretch.finishIfDone();
    }

    /// Only one replica is condemned in a pass, and none while those that are away could turn the vote.
    private void judge(Copies.Difference found) {
        int members = requests.members().size();
        String where = RotFinding.where(view, found.block());
        if (found.answered() == members || 2 * found.agreeing() > members) {
            difference = "Replica " + found.outvoted() + " differs from the others " + where + ", and is replaced.";
            var condemn = new RepairStep.Condemn("its data differs from that of the other replicas " + where);
            requests.tell(found.outvoted(), condemn);
        } else {
            difference = "The replicas differ " + where + ", and too few answered to tell which is right.";
        }
    }

    private void checkFiles() {
        askAll(new RepairStep.CheckFiles(), answers -> {
            answers.values()
                    .forEach(answer -> repaired += answer instanceof RepairResult.Mended(var count) ? count : 0);
            if (!ended && mayGoOnWith(answers.keySet())) {
                List<String> unread = requests.members().stream()
                        .filter(member -> !replicas.contains(member))
                        .toList();
                if (!unread.isEmpty()) {
                    gap = "Not in sync throughout, and so not fully checked: " + String.join(", ", unread) + ".";
                }
                end(ScrubProgress.State.FINISHED);
            }
        });
    }

    private void end(ScrubProgress.State state) {
        if (!ended) {
            ended = true;
            retry.cancel();
            report(state);
        }
    }

    private void report(ScrubProgress.State state) {
        long nextBlock = geometry.firstBlock(nextRegion);
        listener.accept(new ScrubProgress(
                state, view, nextBlock, List.copyOf(replicas), checkedBytes, repaired, lostBlocks, difference, gap));
    }

    /// The regions of one survey, while their repairs run.
    private final class Stretch {
        private final long endRegion;
        long bytes;
        int awaited;
        private long lost;
        private boolean settled = true;

        Stretch(long endRegion) {
            this.endRegion = endRegion;
        }

        void repaired(Repairs.Result result) {
            result.difference().filter(_ -> difference.isEmpty() && !ended).ifPresent(Scrub.this::judge);
            repaired += result.mended();
            lost += Long.bitCount(result.lost());
            settled &= result.settled();
            awaited--;
            finishIfDone();
        }

        void finishIfDone() {
            if (awaited > 0 || ended) {
                return;
            }
            // Once one stretch has been passed over, the next are not waited for.
            if (!settled && gap.isEmpty() && ++attempts < MAX_ATTEMPTS) {
                retry.retry();
                return;
            }
            if (!settled) {
                gap = "Some damaged blocks could not be repaired yet.";
            }
            attempts = 0;
            retry.reset();
            nextRegion = endRegion;
            checkedBytes += bytes;
            lostBlocks += lost;
            report(ScrubProgress.State.RUNNING);
            survey();
        }
    }
}
