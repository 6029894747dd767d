package io.keelson.agent.cluster;

import io.keelson.authority.Durations;
import io.keelson.crds.Scrub;
import io.keelson.engine.repair.ScrubProgress;
import io.keelson.kube.objects.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Which volumes a node scrubs next, and what a scrub's progress looks like in the resources. It is pure.
final class ScrubPlan {
    private static final int MAX_REQUESTED = 4;
    /// A scrub that could not vouch for every replica is repeated after this long at most.
    private static final Duration RETRY_INTERVAL = Duration.ofHours(1);

    private ScrubPlan() {}

    /// A volume whose primary is on this node.
    ///
    /// @param request the present value of its annotation
    /// @param suspect a read has met rot, which seldom comes alone
    record Candidate(String volumeId, Instant created, String request, Scrub scrub, boolean suspect) {
        boolean requested() {
            return !request.isEmpty()
                    && (scrub.last() == null || !request.equals(scrub.last().request()));
        }

        /// Where to go on from. A request is answered only by a scrub that began after it.
        Scrub.Running start(Instant now) {
            Scrub.Running earlier = scrub.running();
            return earlier != null && (!requested() || earlier.request().equals(request))
                    ? earlier
                    : running(request, Times.format(now), ScrubProgress.START);
        }

        /// Since when it has been due, or the end of time.
        private Instant due(Optional<Duration> interval, Instant now) {
            Scrub.Finished last = scrub.last();
            if (scrub.running() != null || suspect) {
                return scrub.running() != null ? Instant.MIN : Instant.EPOCH;
            }
            boolean doubtful = last != null
                    && (last.result() == Scrub.Result.Incomplete || last.result() == Scrub.Result.Differed);
            Instant since = last == null ? created : Instant.parse(last.finishedAt());
            return interval.map(wait -> doubtful && wait.compareTo(RETRY_INTERVAL) > 0 ? RETRY_INTERVAL : wait)
                    .filter(wait -> Durations.isOver(wait, since, now))
                    .map(wait -> since.isAfter(now) ? now : since.plus(wait))
                    .orElse(Instant.MAX);
        }
    }

    /// Those that people ask for, and beside them one in the background: the one that has been due for longest.
    ///
    /// @param idle the candidates that are not being scrubbed
    /// @param runningRequested for each scrub that runs, whether it was asked for
    static List<Candidate> next(
            List<Candidate> idle, List<Boolean> runningRequested, Optional<Duration> interval, Instant now) {
        Comparator<Candidate> byDue = Comparator.comparing(candidate -> candidate.due(interval, now));
        Stream<Candidate> requested = idle.stream()
                .filter(Candidate::requested)
                .sorted(byDue)
                .limit(Math.max(0, MAX_REQUESTED - Collections.frequency(runningRequested, true)));
        Optional<Candidate> background = idle.stream()
                .filter(candidate -> !runningRequested.contains(false)
                        && !candidate.requested()
                        && !candidate.due(interval, now).isAfter(now))
                .min(byDue);
        return Stream.concat(requested, background.stream()).toList();
    }

    static Scrub.Running running(String request, String startedAt, ScrubProgress progress) {
        return new Scrub.Running(
                request,
                startedAt,
                progress.view(),
                progress.nextBlock(),
                progress.replicas(),
                progress.checkedBytes(),
                progress.repaired(),
                progress.lostBlocks(),
                progress.difference(),
                progress.gap());
    }

    static ScrubProgress progress(Scrub.Running running) {
        return new ScrubProgress(
                ScrubProgress.State.RUNNING,
                running.view(),
                running.nextBlock(),
                running.replicas(),
                running.checkedBytes(),
                running.repaired(),
                running.lostBlocks(),
                running.difference(),
                running.gap());
    }

    static Scrub.Finished finished(Scrub.Running run, Instant now) {
        String lost = run.lostBlocks() == 0
                ? ""
                : "Blocks with no good copy: %d. They give I/O errors until they are overwritten."
                        .formatted(run.lostBlocks());
        String repaired = run.repaired() == 0 ? "" : "Blocks and files repaired: %d.".formatted(run.repaired());
        Scrub.Result result = result(run);
        String whole = result.whole() ? "Every replica holds the same, undamaged data." : "";
        String message = Stream.of(lost, run.difference(), run.gap(), repaired, whole)
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining(" "));
        return new Scrub.Finished(
                run.request(),
                result,
                message,
                run.startedAt(),
                Times.format(now),
                run.checkedBytes(),
                run.repaired(),
                run.lostBlocks());
    }

    private static Scrub.Result result(Scrub.Running run) {
        if (run.lostBlocks() > 0) {
            return Scrub.Result.Damaged;
        } else if (!run.difference().isEmpty()) {
            return Scrub.Result.Differed;
        } else if (!run.gap().isEmpty()) {
            return Scrub.Result.Incomplete;
        }
        return run.repaired() > 0 ? Scrub.Result.Repaired : Scrub.Result.Clean;
    }
}
