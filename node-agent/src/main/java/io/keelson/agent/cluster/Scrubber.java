package io.keelson.agent.cluster;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.authority.Authority;
import io.keelson.crds.Replica;
import io.keelson.crds.Scrub;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.engine.repair.ScrubProgress;
import io.keelson.kube.Api;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Starts the scrubs of the volumes whose primary is on this node, and publishes how they stand. All that it must
/// remember is in the resources, so a scrub outlives a restart and a failover.
final class Scrubber implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Scrubber.class);
    private static final Duration CHECK_EVERY = Duration.ofMinutes(1);
    private static final Duration SAVE_EVERY = Duration.ofSeconds(15);
    /// Somebody is watching a progress bar.
    private static final Duration SAVE_REQUESTED_EVERY = Duration.ofSeconds(2);
    private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);

    private final KubernetesClient client;
    private final String node;
    private final Optional<Duration> interval;
    private final Orders orders;
    private final Supplier<List<Volume>> volumes;
    private final RotEvents events;
    private final WorkQueue<String> outbox = new WorkQueue<>("publish the state of a scrub", 2, this::publish);
    /// By volume ID, what this node has written and the Volume may not show yet.
    private final Map<String, Written> written = new ConcurrentHashMap<>();

    /// The fields below belong to this thread.
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(
            Thread.ofVirtual().name("scrubber").factory());

    private final Map<String, Run> runs = new HashMap<>();
    private final Set<String> suspects = new HashSet<>();
    /// Volumes that could not be scrubbed a moment ago. They let the others go first.
    private final Set<String> backingOff = new HashSet<>();

    private record Written(String replica, Scrub scrub) {}

    private static final class Run {
        final Authority authority;
        final boolean requested;
        final Scrub.Running start;
        Scrub scrub;
        Instant saved = Times.MONOTONIC.instant();

        Run(Authority authority, ScrubPlan.Candidate candidate) {
            this.authority = authority;
            this.requested = candidate.requested();
            this.start = candidate.start(Instant.now());
            this.scrub = candidate.scrub();
        }
    }

    /// @param interval absent if nothing is scrubbed by the clock
    Scrubber(
            KubernetesClient client,
            String node,
            Optional<Duration> interval,
            Orders orders,
            Supplier<List<Volume>> volumes,
            RotEvents events) {
        this.client = client;
        this.node = node;
        this.interval = interval;
        this.orders = orders;
        this.volumes = volumes;
        this.events = events;
    }

    void start() {
        long millis = Collections.min(List.of(interval.orElse(CHECK_EVERY), CHECK_EVERY))
                .toMillis();
        var _ = thread.scheduleWithFixedDelay(
                () -> later(Duration.ZERO, this::startDue), millis, millis, TimeUnit.MILLISECONDS);
    }

    void volumeChanged(Volume volume) {
        candidate(volume, false)
                .filter(candidate -> candidate.requested() || candidate.scrub().running() != null)
                .ifPresent(_ -> later(Duration.ZERO, this::startDue));
    }

    void rotRepaired(String volumeId) {
        later(Duration.ZERO, () -> {
            if (!runs.containsKey(volumeId) && suspects.add(volumeId)) {
                startDue();
            }
        });
    }

    private void startDue() {
        var idle = new ArrayList<ScrubPlan.Candidate>();
        var led = new HashMap<String, Volume>();
        for (Volume volume : volumes.get()) {
            candidate(volume, volume.id().filter(suspects::contains).isPresent())
                    .ifPresent(candidate -> {
                        led.put(candidate.volumeId(), volume);
                        Run run = runs.get(candidate.volumeId());
                        boolean outdated = run != null
                                && candidate.requested()
                                && !run.start.request().equals(candidate.request());
                        if (outdated || (run == null && !backingOff.contains(candidate.volumeId()))) {
                            idle.add(candidate);
                        }
                    });
        }
        suspects.retainAll(led.keySet());
        written.keySet().removeIf(volumeId -> !led.containsKey(volumeId) && !runs.containsKey(volumeId));
        List<Boolean> running = runs.values().stream().map(run -> run.requested).toList();
        for (ScrubPlan.Candidate next : ScrubPlan.next(idle, running, interval, Instant.now())) {
            begin(new Run(requireNonNull(led.get(next.volumeId())).authority().orElseThrow(), next));
        }
    }

    private Optional<ScrubPlan.Candidate> candidate(Volume volume, boolean suspect) {
        VolumeStatus status = volume.getStatus();
        if (status == null
                || status.primary() == null
                || !status.primary().node().equals(node)
                || status.released()) {
            return Optional.empty();
        }
        String request = volume.getMetadata().getAnnotations().getOrDefault(Scrub.REQUEST_ANNOTATION, "");
        return volume.id().map(volumeId -> {
            Written own = written.get(volumeId);
            Scrub scrub = Scrub.latest(Stream.of(status.scrub(), own == null ? null : own.scrub))
                    .orElse(Scrub.NONE);
            return new ScrubPlan.Candidate(
                    volumeId, Instant.parse(volume.getMetadata().getCreationTimestamp()), request, scrub, suspect);
        });
    }

    private void begin(Run run) {
        String volumeId = run.authority.volumeId();
        runs.put(volumeId, run);
        suspects.remove(volumeId);
        save(run, run.scrub.last(), run.start);
        Consumer<ScrubProgress> listener = progress -> later(Duration.ZERO, () -> advanced(run, progress));
        orders.scrub(volumeId, ScrubPlan.progress(run.start), run.requested, listener);
    }

    private void advanced(Run run, ScrubProgress progress) {
        String volumeId = run.authority.volumeId();
        if (!run.equals(runs.get(volumeId))) {
            return;
        }
        Scrub.Running running = ScrubPlan.running(run.start.request(), run.start.startedAt(), progress);
        switch (progress.state()) {
            case RUNNING -> {
                Duration pause = run.requested ? SAVE_REQUESTED_EVERY : SAVE_EVERY;
                if (Duration.between(run.saved, Times.MONOTONIC.instant()).compareTo(pause) > 0) {
                    save(run, run.scrub.last(), running);
                }
            }
            case INTERRUPTED -> {
                save(run, run.scrub.last(), running);
                backingOff.add(volumeId);
                later(RETRY_PAUSE, () -> {
                    backingOff.remove(volumeId);
                    startDue();
                });
                end(run);
            }
            case FINISHED -> {
                Scrub.Finished finished = ScrubPlan.finished(running, Instant.now());
                save(run, finished, null);
                events.scrubFinished(volumeId, finished, run.requested);
                end(run);
            }
        }
    }

    private void end(Run run) {
        runs.remove(run.authority.volumeId(), run);
        startDue();
    }

    private void save(Run run, Scrub.@Nullable Finished last, Scrub.@Nullable Running running) {
        if (!Objects.equals(running, run.scrub.running())) {
            // After a restore of etcd, what this node remembers may be of a later epoch than the authority.
            long epoch = Math.max(run.authority.epoch(), run.scrub.epoch());
            run.scrub = new Scrub(epoch, run.scrub.sequence() + 1, last, running);
            run.saved = Times.MONOTONIC.instant();
            String replica = requireNonNull(run.authority.primary()).replica();
            written.put(run.authority.volumeId(), new Written(replica, run.scrub));
            outbox.changed(run.authority.volumeId());
        }
    }

    private void publish(String volumeId) {
        Written latest = written.get(volumeId);
        if (latest != null) {
            var replica = new Replica();
            replica.getMetadata().setName(latest.replica);
            Api.mergeStatus(client, replica, Map.of("scrub", latest.scrub));
        }
    }

    private void later(Duration delay, Runnable task) {
        Runnable guarded = () -> {
            try {
                task.run();
            } catch (RuntimeException failure) {
                LOG.error("Cannot plan the scrubs", failure);
            }
        };
        try {
            var _ = thread.schedule(guarded, delay.toMillis(), TimeUnit.MILLISECONDS);
        } catch (RejectedExecutionException _) {
            LOG.debug("The agent is stopping; the next run goes on with the scrubs");
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
        outbox.close();
    }
}
