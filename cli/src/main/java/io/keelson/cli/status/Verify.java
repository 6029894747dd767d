package io.keelson.cli.status;

import static io.keelson.kube.objects.Metadata.nameOf;
import static java.util.Objects.requireNonNullElse;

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
import io.keelson.kube.objects.Sizes;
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
            note("warning: damage was found and repaired. kubectl describe kvol %s names the replica; check its disk."
                    .formatted(verdict.volume()));
        }
        return verdict.verified() && !(strict && verdict.repaired() > 0) ? Exit.OK : Exit.FAILED;
    }

    private Verdict await(Reading first) throws InterruptedException {
        var request = new ScrubRequest(annotation(first.volume()), first.scrub());
        if (ScrubRequest.isPending(annotation(first.volume()), first.scrub())) {
            note("Another verification is under way. This one follows it.");
        }
        String pending =
                "%1$s is not verified yet. The scrub goes on, and kubectl keelson status %1$s shows how it stands."
                        .formatted(nameOf(first.volume()));
        try (Progress progress = terminal().progress("Verifying")) {
            Reading reading = first;
            while (true) {
                Optional<Scrub.Finished> answer = request.answer(reading.scrub());
                if (answer.isPresent()) {
                    return Verdict.of(reading.volume(), answer.get(), request.repairedBefore());
                } else if (isOut(reading.volume())) {
                    return Verdict.unread(reading.volume());
                }
                show(reading, progress, first.volume().getSpec().sizeBytes());
                Reading last = reading;
                reading = waiting.until(LONGEST_STANDSTILL, () -> step(last, request), () -> pending);
            }
        }
    }

    /// Asks if it is this caller's turn. Returns what it saw if that is news.
    private Optional<Reading> step(Reading last, ScrubRequest request) {
        Reading now = Cluster.retryingConflicts(() -> {
            Reading reading = read(cluster().refresh(last.volume()));
            if (request.mustAsk(annotation(reading.volume()), reading.scrub(), System.nanoTime())) {
                String token = UUID.randomUUID().toString();
                cluster().annotate(reading.volume(), Scrub.REQUEST_ANNOTATION, token);
                request.asked(token);
            }
            return reading;
        });
        boolean news =
                !now.scrub().equals(last.scrub()) || request.answer(now.scrub()).isPresent() || isOut(now.volume());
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

    /// The answer of `verify`. Its fields are those of `-o json`.
    ///
    /// @param verified all replicas that the volume should have were read, and now hold the same, undamaged data
    record Verdict(
            String volume,
            boolean verified,
            Scrub.Result result,
            String message,
            long checkedBytes,
            long repaired,
            long lostBlocks) {
        /// A scrub vouches for the replicas that there are. Whether those are all that were asked for is judged here.
        static Verdict of(Volume volume, Scrub.Finished scrub, long repairedBefore) {
            int present = volume.authority().map(known -> known.voters().size()).orElse(0);
            int wanted = volume.getSpec().replicas();
            long repaired = scrub.repaired() + repairedBefore;
            Scrub.Result result = scrub.result();
            String message = requireNonNullElse(scrub.message(), "");
            if (repairedBefore > 0) {
                result = result == Scrub.Result.Clean ? Scrub.Result.Repaired : result;
                message += " The scrub just before this one repaired %d blocks and files.".formatted(repairedBefore);
            }
            if (result.whole() && present < wanted) {
                result = Scrub.Result.Incomplete;
                message = "Only %d of %d replicas count so far. Those hold the same, undamaged data."
                        .formatted(present, wanted);
            }
            String name = nameOf(volume);
            return new Verdict(
                    name, result.whole(), result, message, scrub.checkedBytes(), repaired, scrub.lostBlocks());
        }

        static Verdict unread(Volume volume) {
            String message =
                    "The volume cannot serve, so its replicas cannot be compared. " + Resources.explanation(volume);
            return new Verdict(nameOf(volume), false, Scrub.Result.Incomplete, message, 0, 0, 0);
        }

        String text() {
            String next = switch (result) {
                case Clean, Repaired -> "";
                case Incomplete, Differed ->
                    "Verify it again once kubectl keelson status %s shows every replica in sync.".formatted(volume);
                case Damaged ->
                    "kubectl describe kvol %s gives the first offset. Restore those files from a backup."
                            .formatted(volume);
            };
            String outcome = verified ? "verified" : "NOT verified";
            return "%s is %s: %s, after comparing %s.\n%s\n%s"
                    .formatted(volume, outcome, result, Sizes.format(checkedBytes), message, next);
        }
    }
}
