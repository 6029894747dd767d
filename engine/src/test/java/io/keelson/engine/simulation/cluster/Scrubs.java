package io.keelson.engine.simulation.cluster;

import io.keelson.authority.Authority;
import io.keelson.engine.repair.ScrubProgress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/// Starts scrubs, as the agent of the primary does.
public record Scrubs(SimulatedCluster cluster) {
    private static final Duration LIMIT = Duration.ofMinutes(2);

    /// Returns the progress that the scrub reports, as it comes. With no primary there is none.
    public List<ScrubProgress> start(ScrubProgress from, boolean requested) {
        var progress = new ArrayList<ScrubProgress>();
        Authority authority = cluster.api().authority();
        if (authority.primary() != null) {
            cluster.machine(authority.primary().node())
                    .agent()
                    .deliver(node -> node.scrub(authority.volumeId(), from, requested, progress::add));
        }
        return progress;
    }

    /// Returns how the scrub ended.
    public ScrubProgress run(ScrubProgress from) {
        List<ScrubProgress> progress = start(from, true);
        Violation.unless(
                cluster.scheduler()
                        .runUntil(
                                LIMIT,
                                () -> !progress.isEmpty() && progress.getLast().state() != ScrubProgress.State.RUNNING),
                "a scrub did not end");
        return progress.getLast();
    }
}
