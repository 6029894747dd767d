package io.keelson.cli.replicas;

import static java.util.Objects.requireNonNullElse;

import io.keelson.authority.Authority;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Verb;
import io.keelson.cli.base.WaitFlag;
import io.keelson.cli.base.Waiting;
import io.keelson.crds.Replica;
import io.keelson.crds.StoreReport;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "promote",
        header = "Make a replica its volume's primary.",
        description = "Clients see a short pause. The choice holds until the volume is attached elsewhere.",
        footer = {
            "  kubectl keelson status demo       # lists the replicas",
            "  kubectl keelson promote demo-r2-eb2384",
            "  kubectl keelson promote demo-r2-eb2384 --wait=false"
        })
public final class Promote extends Verb {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    @Parameters(paramLabel = "REPLICA", description = "A replica that is in sync.")
    String name = "";

    @Mixin
    WaitFlag waitFlag = new WaitFlag();

    @Mixin
    Waiting waiting = new Waiting();

    /// @param primary whether it is the primary by now
    /// @param changed whether a request was recorded
    record Promotion(String volume, String replica, String node, long epoch, boolean primary, boolean changed) {
        String text() {
            if (!primary) {
                return "%s on %s is asked to become the primary of %s.".formatted(replica, node, volume);
            }
            return changed
                    ? "%s on %s is the primary of %s, at epoch %d.".formatted(replica, node, volume, epoch)
                    : "%s on %s is already the primary of %s. Nothing to do.".formatted(replica, node, volume);
        }
    }

    @Override
    protected Exit run() throws InterruptedException {
        TargetReplica target = TargetReplica.named(cluster(), name);
        boolean changed = waiting.untilRecorded(TIMEOUT, () -> ask(target.refresh()));
        String pending = "%s is not the primary yet. The request stands: see kubectl keelson status %s."
                .formatted(target.name(), target.volumeName());
        TargetReplica now = waitFlag.isWanted()
                ? waiting.until(
                        TIMEOUT, () -> Optional.of(target.refresh()).filter(Promote::hasTakenOver), () -> pending)
                : target.refresh();
        var promotion = new Promotion(
                now.volumeName(), now.name(), now.node(), now.authority().epoch(), now.isPrimary(), changed);
        terminal().answer(promotion, promotion::text);
        return Exit.OK;
    }

    /// Returns whether it wrote the request, or nothing while an earlier one is in the way.
    private Optional<Boolean> ask(TargetReplica target) {
        obstacle(target).ifPresent(why -> {
            throw Exit.REFUSED.because("Cannot promote %s: %s Nothing was changed.".formatted(target.name(), why));
        });
        String asked = target.volume().getSpec().promote();
        String lapsed = target.authority().memory().lapsedPromotion();
        boolean contested = asked != null && !asked.equals(lapsed) && !asked.equals(target.name());
        if (target.isPrimary() && !contested && !isDrawnAway(target)) {
            return Optional.of(false);
        } else if (target.name().equals(lapsed)) {
            // The operator ignores the name until it has seen the request without it.
            if (asked != null) {
                cluster().updateSpec(target.volume(), Collections.singletonMap("promote", null));
            }
            return Optional.empty();
        } else if (target.name().equals(asked)) {
            return Optional.of(!target.isPrimary());
        }
        cluster().updateSpec(target.volume(), Map.of("promote", target.name()));
        return Optional.of(true);
    }

    /// Unasked, the primary moves to a replica on the attached node.
    private static boolean isDrawnAway(TargetReplica target) {
        String attached = target.authority().attachedNode().orElse(target.node());
        return !attached.equals(target.node()) && target.authority().nodes().contains(attached);
    }

    private static boolean hasTakenOver(TargetReplica target) {
        Volume volume = target.volume();
        if (target.isPrimary() && Resources.serves(volume)) {
            return true;
        }
        boolean stillAsked = target.name().equals(volume.getSpec().promote())
                && !target.name().equals(target.authority().memory().lapsedPromotion());
        if (!stillAsked && !target.isPrimary()) {
            throw Exit.FAILED.because(
                    "%s was not promoted: another request, or a new attachment, came after this one. Try again."
                            .formatted(target.name()));
        }
        return false;
    }

    private static Optional<String> obstacle(TargetReplica target) {
        Authority.Member member = target.authority().member(target.name()).orElse(null);
        String choose = "kubectl keelson status %s lists the others.".formatted(target.volumeName());
        if (member == null || member.leaving()) {
            return Optional.of((member == null ? "it is retired. " : "it is being retired. ") + choose);
        } else if (Resources.outage(target.volume()).isPresent()) {
            return Optional.of("the volume cannot serve. " + Resources.explanation(target.volume()));
        }
        Replica.Status status = target.replica().statusOrEmpty();
        Replica.Phase phase = requireNonNullElse(status.phase(), Replica.Phase.Pending);
        // A Replica's phase follows the Volume's by a moment, and is Pending during an election.
        boolean inSync = target.authority().voters().contains(target.name())
                && (Resources.phase(target.volume()) == VolumeStatus.Phase.Healthy
                        || phase == Replica.Phase.InSync
                        || phase == Replica.Phase.Pending);
        if (!inSync) {
            return Optional.of("it is not in sync (%s). Wait until it is; %s".formatted(phase, choose));
        }
        return Optional.ofNullable(status.report())
                .filter(StoreReport::full)
                .map(_ -> "its disk is full. Make room there; " + choose);
    }
}
