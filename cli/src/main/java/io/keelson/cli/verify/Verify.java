package io.keelson.cli.verify;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.cli.base.Calls;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Progress;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Verb;
import io.keelson.cli.base.Waiting;
import io.keelson.crds.Replica;
import io.keelson.crds.Scrub;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.transfer.ImageSegment;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "verify",
        header = "Check that all replicas of a volume hold the same, undamaged data.",
        description = {
            "Every replica reads the volume and its snapshots from its disk, while clients go on. Damage that another"
                    + " replica can make good is repaired and reported.",
            "It exits with 0 only if, at the end, all replicas were read and hold the same, undamaged data."
        },
        footer = {
            "  kubectl keelson verify demo",
            "  kubectl keelson verify pvc/data -n shop --strict --timeout 2h",
            "  kubectl keelson verify demo -o json"
        })
public final class Verify extends Verb {
    /// A scrub that runs reports every few seconds.
    private static final Duration LONGEST_STANDSTILL = Duration.ofMinutes(5);
    /// Long enough for a failover that has to wait for a node's restart.
    private static final Duration LONGEST_OUTAGE = Duration.ofSeconds(15);

    @Parameters(paramLabel = "VOLUME", description = "A volume's name, or pvc/NAME.")
    String name = "";

    @Option(names = "--strict", description = "Exit with 1 also if damage was found and repaired.")
    boolean strict;

    @Mixin
    Waiting waiting = new Waiting();

    private long servedNanos = System.nanoTime();

    /// The volume, and its scrubs as far as anyone has stated them.
    private record Reading(Volume volume, Scrub scrub) {}

    @Override
    protected Exit run() throws InterruptedException {
        Reading first = read(cluster().volume(name));
        Verdict verdict = Resources.outage(first.volume()).isPresent() ? Verdict.unread(first.volume()) : await(first);
        terminal().answer(verdict, verdict::text);
        if (verdict.repaired() > 0) {
            terminal()
                    .note(
                            "warning: damage was found and repaired. kubectl describe kvol %s names the replica; check its disk."
                                    .formatted(verdict.volume()));
        }
        return verdict.verified() && !(strict && verdict.repaired() > 0) ? Exit.OK : Exit.FAILED;
    }

    private Verdict await(Reading first) throws InterruptedException {
        var scrubRequest = new ScrubRequest(annotation(first.volume()), first.scrub());
        if (ScrubRequest.isPending(annotation(first.volume()), first.scrub())) {
            terminal().note("Another verification is under way. This one follows it.");
        }
        try (Progress progress = terminal().progress("Verifying")) {
            Reading reading = first;
            while (true) {
                Optional<Scrub.Finished> answer = scrubRequest.answer(reading.scrub());
                if (answer.isPresent()) {
                    return Verdict.of(reading.volume(), answer.get(), scrubRequest.repairedBefore());
                } else if (isOut(reading.volume())) {
                    return Verdict.unread(reading.volume());
                }
                show(reading, progress, first.volume().getSpec().sizeBytes());
                Reading last = reading;
                reading =
                        waiting.until(LONGEST_STANDSTILL, () -> step(last, scrubRequest), () -> pending(last.volume()));
            }
        }
    }

    /// Asks if it is this caller's turn. Returns what it saw if that is news.
    private Optional<Reading> step(Reading last, ScrubRequest scrubRequest) {
        Reading now = Cluster.retryingConflicts(() -> {
            Reading reading = read(cluster().refresh(last.volume()));
            if (scrubRequest.mustAsk(annotation(reading.volume()), reading.scrub(), System.nanoTime())) {
                String token = UUID.randomUUID().toString();
                cluster().annotate(reading.volume(), Scrub.REQUEST_ANNOTATION, token);
                scrubRequest.asked(token);
            }
            return reading;
        });
        boolean news = !now.scrub().equals(last.scrub())
                || scrubRequest.answer(now.scrub()).isPresent()
                || isOut(now.volume());
        return news ? Optional.of(now) : Optional.empty();
    }

    /// The primary's Replica has a result before the Volume does, and has it while no operator runs.
    private Reading read(Volume volume) {
        if (volume.released()) {
            throw Exit.REFUSED.because(nameOf(volume) + " is being deleted, so there is nothing to verify.");
        }
        Optional<VolumeStatus> status = Optional.ofNullable(volume.getStatus());
        Optional<Scrub> stated = status.map(VolumeStatus::primary)
                .flatMap(primary -> Calls.unlessForbidden(() -> cluster().find(Replica.class, primary.replica())))
                .flatMap(found -> found.filter(volume::owns))
                .map(replica -> replica.statusOrEmpty().scrub());
        Stream<@Nullable Scrub> both = Stream.of(status.map(VolumeStatus::scrub).orElse(null), stated.orElse(null));
        return new Reading(volume, Scrub.latest(both).orElse(Scrub.NONE));
    }

    private boolean isOut(Volume volume) {
        if (Resources.outage(volume).isEmpty()) {
            servedNanos = System.nanoTime();
        }
        return System.nanoTime() - servedNanos > LONGEST_OUTAGE.toNanos();
    }

    private static void show(Reading reading, Progress progress, long totalBytes) {
        Scrub.Running running = reading.scrub().running();
        if (running != null) {
            long size = reading.volume().getSpec().sizeBytes();
            long done = running.view() == 0 ? Math.min(size, running.nextBlock() * ImageSegment.BLOCK_BYTES) : size;
            progress.advanceTo(done, totalBytes);
        }
    }

    private static String annotation(Volume volume) {
        return volume.getMetadata().getAnnotations().getOrDefault(Scrub.REQUEST_ANNOTATION, "");
    }

    private static String pending(Volume volume) {
        return "%1$s is not verified yet. The scrub goes on, and kubectl keelson status %1$s shows how it stands."
                .formatted(nameOf(volume));
    }
}
