package io.keelson.agent.cluster;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Scrub;
import io.keelson.crds.Volume;
import io.keelson.crds.Words;
import io.keelson.engine.repair.RotFinding;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.EventObjects;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Tells people of rot, as Events of the Volume and in the log. A disk may rot in a million places, so what follows a
/// first finding is added up, and reported every few seconds.
final class RotEvents implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RotEvents.class);
    private static final Executor AFTER_QUIET = CompletableFuture.delayedExecutor(10, TimeUnit.SECONDS);

    private final KubernetesClient client;
    private final String node;
    private final Function<String, Optional<Volume>> volumes;
    private final Map<Subject, RotFinding> unreported = new ConcurrentHashMap<>();
    /// Those that are being reported, or were a moment ago.
    private final Set<Subject> recent = ConcurrentHashMap.newKeySet();
    private final Map<String, Scrub.Finished> scrubs = new ConcurrentHashMap<>();
    private final WorkQueue<Subject> findingOutbox = new WorkQueue<>("record an event", 1, this::reportFinding);
    private final WorkQueue<String> scrubOutbox = new WorkQueue<>("record an event", 1, this::reportScrub);

    private record Subject(String volumeId, String replica, RotFinding.Kind kind) {}

    /// @param volumes by ID
    RotEvents(KubernetesClient client, String node, Function<String, Optional<Volume>> volumes) {
        this.client = client;
        this.node = node;
        this.volumes = volumes;
    }

    void found(RotFinding finding) {
        var subject = new Subject(finding.volumeId(), finding.replica(), finding.kind());
        unreported.merge(subject, finding, (first, next) -> withCount(first, first.count() + next.count()));
        if (recent.add(subject)) {
            LOG.atWarn()
                    .addKeyValue("volumeId", finding.volumeId())
                    .addKeyValue("replica", finding.replica())
                    .addKeyValue("reason", Words.camelCase(finding.kind()))
                    .log("{}", describe(finding));
            findingOutbox.changed(subject);
        }
    }

    /// A scrub that nobody asked for, and that found nothing, is no news.
    void scrubFinished(String volumeId, Scrub.Finished scrub, boolean requested) {
        if (requested || scrub.result() != Scrub.Result.Clean) {
            scrubs.put(volumeId, scrub);
            scrubOutbox.changed(volumeId);
        }
    }

    private void reportFinding(Subject subject) {
        RotFinding reported = unreported.get(subject);
        if (reported != null) {
            raise(subject.volumeId, true, Words.camelCase(subject.kind), describe(reported));
            int count = reported.count();
            unreported.computeIfPresent(
                    subject, (_, now) -> now.count() == count ? null : withCount(now, now.count() - count));
        }
        AFTER_QUIET.execute(() -> {
            recent.remove(subject);
            if (unreported.containsKey(subject) && recent.add(subject)) {
                findingOutbox.changed(subject);
            }
        });
    }

    private void reportScrub(String volumeId) {
        Scrub.Finished scrub = scrubs.get(volumeId);
        if (scrub != null) {
            raise(volumeId, !scrub.result().whole(), "ScrubFinished", scrub.result() + ": " + scrub.message());
            scrubs.remove(volumeId, scrub);
        }
    }

    private void raise(String volumeId, boolean warning, String reason, String message) {
        volumes.apply(volumeId)
                .ifPresent(volume -> client.resource(EventObjects.of("keelson-agent", volume, warning, reason, message))
                        .create());
    }

    private String describe(RotFinding finding) {
        String replica = "replica " + finding.replica() + " on " + node;
        return switch (finding.kind()) {
            case BLOCKS_REPAIRED ->
                "Blocks of %s failed their checksum and were repaired from a good copy: %d, the first %s. If that goes on, replace the disk."
                        .formatted(replica, finding.count(), finding.detail());
            case BLOCKS_LOST ->
                "Blocks fail their checksum on %s and on every other: %d, the first %s. They give I/O errors until they are overwritten. Restore them from a snapshot or a backup."
                        .formatted(replica, finding.count(), finding.detail());
            case FILES_REPAIRED ->
                "Files of %s were damaged, and no data was lost: %s. If that goes on, replace the disk."
                        .formatted(replica, finding.detail());
            case STORE_DAMAGED ->
                "The store of %s is damaged and is no longer used: %s. It is replaced from the other replicas."
                        .formatted(replica, finding.detail());
        };
    }

    private static RotFinding withCount(RotFinding finding, int count) {
        return new RotFinding(finding.volumeId(), finding.replica(), finding.kind(), count, finding.detail());
    }

    @Override
    public void close() {
        findingOutbox.close();
        scrubOutbox.close();
    }
}
