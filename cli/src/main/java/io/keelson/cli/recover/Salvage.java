package io.keelson.cli.recover;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Authority;
import io.keelson.authority.SalvageOrder;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Confirmation;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Liveness;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Verb;
import io.keelson.cli.base.Waiting;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.kube.objects.Metadata;
import java.time.Duration;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "salvage",
        header = "Revive a volume from one surviving replica. This can lose writes.",
        description =
                "For a volume that waits for replicas which will never return. It shows what each replica holds and what may"
                        + " be lost, then asks. The other replicas are retired, and their stores kept.",
        footer = {
            "  kubectl keelson salvage demo --dry-run",
            "  kubectl keelson salvage pvc/data -n shop",
            "  kubectl keelson salvage demo --from demo-r3-8ce8d7 --yes"
        })
public final class Salvage extends Verb {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    @Parameters(paramLabel = "VOLUME", description = "A volume's name, or pvc/NAME.")
    String name = "";

    @Option(
            names = {"--from", "--replica"},
            paramLabel = "REPLICA",
            description = "The replica to go on from. The default is the one with the latest writes.")
    @Nullable
    String from;

    @Option(names = "--dry-run", description = "Only show what would happen.")
    boolean dryRun;

    @Mixin
    Confirmation confirmation = new Confirmation();

    @Mixin
    Waiting waiting = new Waiting();

    @Override
    protected Exit run() throws InterruptedException {
        Volume named = cluster().volume(name);
        String wanted = from == null ? null : nameOf(cluster().named(Replica.class, from));
        Set<String> alive = livingNodes(awaitOutage(named));
        Volume volume = awaitOutage(named);
        var plan = SalvagePlan.of(volume, cluster().listOf(Replica.class, volume), alive, wanted);
        terminal().answer(plan, plan::text);
        String survivor = plan.from();
        if (survivor == null) {
            throw Exit.REFUSED.because(plan.obstacle() + " Nothing was changed.");
        } else if (dryRun) {
            return Exit.OK;
        }
        confirmation.require(terminal(), "Salvage %s from %s?".formatted(plan.volume(), survivor));
        if (!confirmation.isWaived()) {
            requireSameSurvivors(volume, plan);
        }
        var order = new SalvageOrder(survivor, plan.epoch());
        waiting.untilRecorded(TIMEOUT, () -> give(cluster().refresh(volume), order));
        String pending = "%s does not serve yet. See kubectl keelson status %1$s.".formatted(plan.volume());
        waiting.untilTrue(TIMEOUT, () -> isSalvaged(cluster().refresh(volume), volume, order), () -> pending);
        note(("%s was salvaged from %s, and serves again. Check its filesystem before you use it: restart the"
                        + " pod, or connect to the new URI. It has one copy until new replicas are rebuilt.")
                .formatted(plan.volume(), survivor));
        return Exit.OK;
    }

    /// A replica may have come back while the question was open, with no new epoch.
    private void requireSameSurvivors(Volume volume, SalvagePlan shown) {
        Set<String> alive = livingNodes(volume);
        var now = SalvagePlan.of(volume, cluster().listOf(Replica.class, volume), alive, shown.from());
        if (!now.survivors().equals(shown.survivors())) {
            throw Exit.REFUSED.because("A replica has come or gone meanwhile. Nothing was changed. Run this again.");
        }
    }

    /// An election may still end well, so it is waited out.
    private Volume awaitOutage(Volume known) throws InterruptedException {
        String pending = "The volume is still choosing a primary. Nothing was changed. Run kubectl keelson doctor.";
        return waiting.until(TIMEOUT, () -> ifOut(cluster().refresh(known)), () -> pending);
    }

    private static Optional<Volume> ifOut(Volume volume) {
        requireNeed(volume);
        return Resources.outage(volume).map(_ -> volume);
    }

    private static void requireNeed(Volume volume) {
        String why;
        if (Resources.serves(volume)) {
            why =
                    "it can serve, so a salvage would only throw replicas away. To drop one, use kubectl keelson replace.";
        } else if (volume.released()) {
            why = "it is being deleted.";
        } else if (Resources.phase(volume) == VolumeStatus.Phase.Pending) {
            why = "it has never served. " + Resources.explanation(volume);
        } else if (volume.authority().isEmpty()) {
            why = "its record of replicas is lost. Use kubectl keelson recover.";
        } else {
            return;
        }
        throw Exit.REFUSED.because("Cannot salvage %s: %s Nothing was changed.".formatted(nameOf(volume), why));
    }

    /// A node that has just died still counts as ready, and its replica's last report may be the best of all.
    private Set<String> livingNodes(Volume volume) {
        Set<String> holders = cluster().listOf(Replica.class, volume).stream()
                .map(replica -> replica.getSpec().node())
                .collect(Collectors.toSet());
        Set<String> ready = cluster().list(StorageNode.class).stream()
                .filter(StorageNode::isReady)
                .map(Metadata::nameOf)
                .filter(holders::contains)
                .collect(Collectors.toSet());
        return Liveness.take(cluster(), ready).nodes();
    }

    /// Returns the order once it is in the spec. What was confirmed holds only for the epoch that was shown.
    private Optional<SalvageOrder> give(Volume volume, SalvageOrder order) {
        requireNeed(volume);
        if (volume.getStatus().epoch() != order.epoch()) {
            throw Exit.REFUSED.because("The volume has changed meanwhile. Nothing was changed. Run this again.");
        } else if (wasRefused(volume, order)) {
            // The operator ignores the order until it has seen the spec without it.
            write(volume, null);
            return Optional.empty();
        }
        write(volume, order);
        return Optional.of(order);
    }

    private boolean isSalvaged(Volume now, Volume before, SalvageOrder order) {
        Authority authority = now.authority().orElseThrow();
        boolean carriedOut = authority.epoch() > order.epoch()
                && authority.member(order.replica()).isPresent()
                && before.authority().orElseThrow().members().stream()
                        .map(Authority.Member::replica)
                        .noneMatch(other -> !other.equals(order.replica())
                                && authority.member(other).isPresent());
        if (carriedOut) {
            return Resources.serves(now);
        }
        // Before a learner is salvaged, one epoch with no primary fences it.
        boolean overtaken = authority.epoch() > order.epoch() + (authority.primary() == null ? 1 : 0);
        if (wasRefused(now, order) || overtaken || !order.equals(now.getSpec().salvage())) {
            String why = String.join(" ", Resources.obstacles(now));
            Cluster.retryingConflicts(() -> takeBack(cluster().refresh(now), order));
            throw Exit.REFUSED.because(
                    "The salvage was not carried out, and its order is taken back. %s See kubectl keelson status %s."
                            .formatted(why, nameOf(now)));
        }
        return false;
    }

    private Volume takeBack(Volume volume, SalvageOrder order) {
        if (order.equals(volume.getSpec().salvage())) {
            write(volume, null);
        }
        return volume;
    }

    private static boolean wasRefused(Volume volume, SalvageOrder order) {
        Authority authority = volume.authority().orElse(null);
        return authority != null && order.equals(authority.memory().refusedSalvage());
    }

    private void write(Volume volume, @Nullable SalvageOrder order) {
        cluster().updateSpec(volume, Collections.singletonMap("salvage", order));
    }
}
