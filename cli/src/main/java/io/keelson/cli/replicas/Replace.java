package io.keelson.cli.replicas;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Authority;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Progress;
import io.keelson.cli.base.Resources;
import io.keelson.cli.base.Verb;
import io.keelson.cli.base.VerbException;
import io.keelson.cli.base.Waiting;
import io.keelson.crds.Replica;
import io.keelson.crds.Session;
import io.keelson.crds.StorageNode;
import io.keelson.crds.StoreReport;
import io.keelson.crds.Volume;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "replace",
        header = "Move a replica's data to a new replica, and retire it.",
        description =
                "It prints the name of the replacement once that is durably recorded, and the same name when asked again."
                        + " The old replica counts until the new one is in sync, and its store is kept.",
        footer = {
            "  kubectl keelson replace demo-r2-eb2384",
            "  kubectl keelson replace demo-r2-eb2384 --node node-4 --wait",
            "  new=$(kubectl keelson replace demo-r2-eb2384)"
        })
public final class Replace extends Verb {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final Duration LONGEST_STANDSTILL = Duration.ofMinutes(5);

    @Parameters(paramLabel = "REPLICA", description = "The replica to retire.")
    String text = "";

    @Option(names = "--node", paramLabel = "NODE", description = "Where the new replica goes. The operator chooses.")
    @Nullable
    String node;

    @Option(names = "--name", paramLabel = "NAME", description = "Its name, which the volume must never have used.")
    @Nullable
    String identity;

    @Option(
            names = "--wait",
            arity = "0..1",
            fallbackValue = "true",
            paramLabel = "true|false",
            description = "Go on waiting until the new replica is in sync and the old one retired.")
    boolean wait;

    @Mixin
    Waiting waiting = new Waiting();

    /// @param node absent once the replacement has been retired in its turn
    record Pair(
            String volume,
            String replica,
            String replacement,
            @Nullable String node) {
        static Optional<Pair> in(Volume volume, String replica) {
            Optional<Authority> authority = volume.authority();
            return authority.flatMap(known -> known.replacementOf(replica)).map(next -> {
                Optional<String> node =
                        authority.flatMap(known -> known.member(next)).map(Authority.Member::node);
                return new Pair(nameOf(volume), replica, next, node.orElse(null));
            });
        }
    }

    @Override
    protected Exit run() throws InterruptedException {
        Pair pair = recorded();
        Volume volume = cluster().volume(pair.volume());
        // So that the name can be given to kubectl at once.
        waiting.untilTrue(
                TIMEOUT,
                () -> cluster().find(Replica.class, pair.replacement()).isPresent()
                        || !isMember(cluster().refresh(volume), pair.replacement()),
                () -> "The operator has recorded %s, and not made its Replica.".formatted(pair.replacement()));
        terminal().answer(pair, pair::replacement);
        if ((node != null && !node.equals(pair.node())) || (identity != null && !identity.equals(pair.replacement()))) {
            note("warning: an earlier request made that choice, and a replica has only one replacement.");
        }
        if (wait) {
            awaitSwap(volume, pair);
        }
        return Exit.OK;
    }

    private Pair recorded() throws InterruptedException {
        TargetReplica target;
        try {
            target = TargetReplica.named(cluster(), text);
        } catch (VerbException failure) {
            // The record outlasts the Replica of a retired store.
            String name = text.substring(text.indexOf('/') + 1);
            List<Pair> pairs = cluster().list(Volume.class).stream()
                    .flatMap(volume -> Pair.in(volume, name).stream())
                    .toList();
            if (failure.exit() != Exit.NOT_FOUND || pairs.size() != 1) {
                throw failure;
            }
            return again(pairs.getFirst());
        }
        Optional<Pair> earlier = target.pair();
        if (earlier.isPresent()) {
            return again(earlier.get());
        }
        if (node != null) {
            node = nameOf(cluster().named(StorageNode.class, node));
        }
        var choice = new Replica.Replacement(identity, node);
        Pair pair = new ReplacementRequest(target, waiting).make(choice);
        note("Replacing %s with %s on %s. kubectl keelson status %s shows the progress."
                .formatted(pair.replica(), pair.replacement(), pair.node(), pair.volume()));
        return pair;
    }

    private Pair again(Pair pair) {
        note("%s already has its replacement. Nothing to do.".formatted(pair.replica()));
        return pair;
    }

    private void awaitSwap(Volume known, Pair pair) throws InterruptedException {
        try (Progress progress = terminal().progress("Rebuilding")) {
            for (Rebuild seen = new Rebuild(false, -1, 0); !seen.swapped(); ) {
                Rebuild last = seen;
                seen = waiting.until(
                        LONGEST_STANDSTILL,
                        () -> Optional.of(look(cluster().refresh(known), pair)).filter(now -> !now.equals(last)),
                        () -> "%s is not in sync yet. The request stands: see kubectl keelson status %s."
                                .formatted(pair.replacement(), pair.volume()));
                if (seen.totalBytes() > 0) {
                    progress.advanceTo(seen.sentBytes(), seen.totalBytes());
                }
            }
        }
        note("%s is in sync, and %s is retired. kubectl delete krep %s frees its space."
                .formatted(pair.replacement(), pair.replica(), pair.replica()));
    }

    private record Rebuild(boolean swapped, long sentBytes, long totalBytes) {}

    private Rebuild look(Volume volume, Pair pair) {
        if (!isMember(volume, pair.replacement())) {
            throw Exit.FAILED.because("%s has been retired in its turn. See kubectl keelson status %s."
                    .formatted(pair.replacement(), pair.volume()));
        }
        boolean swapped =
                !isMember(volume, pair.replica()) && volume.getStatus().voters().contains(pair.replacement());
        return Resources.session(volume, pair.replacement(), cluster().listOf(Session.class, volume))
                .map(Session::getStatus)
                .map(status -> new Rebuild(swapped, status.bytesSent(), status.bytesTotal()))
                .orElse(new Rebuild(swapped, 0, 0));
    }

    private static boolean isMember(Volume volume, String replica) {
        return volume.authority().flatMap(known -> known.member(replica)).isPresent();
    }

    /// Sets `spec.replace`, and waits for the operator's answer. If that is no, it takes the request back: one that was
    /// left standing would be carried out at some later time, when nobody expects it.
    private static final class ReplacementRequest {
        /// A request is also held back during an election, which is over well within this.
        private static final Duration REFUSAL_DELAY = Duration.ofSeconds(3);

        private final TargetReplica target;
        private final Waiting waiting;
        private long unopposedNanos = System.nanoTime();
        private String lastObjection = "Another caller took the request back. Try again.";

        ReplacementRequest(TargetReplica target, Waiting waiting) {
            this.target = target;
            this.waiting = waiting;
        }

        Pair make(Replica.Replacement choice) throws InterruptedException {
            boolean own = Cluster.retryingConflicts(() -> ask(target.refresh(), choice));
            TargetReplica answered = await(now -> now.pair().isPresent() || isRefused(now));
            if (answered.pair().isEmpty() && own) {
                Cluster.retryingConflicts(() -> write(target.refresh(), false, null));
                // The operator may have agreed in this very moment.
                answered = await(now -> now.pair().isPresent() || objection(now).isEmpty());
            }
            String advice = answered.replica().getSpec().replace()
                    ? " An earlier request stands; set the Replica's spec.replace to false to take it back."
                    : " This request was taken back, so run it again then.";
            return answered.pair().orElseThrow(() -> Exit.REFUSED.because(lastObjection + advice));
        }

        private TargetReplica await(Predicate<TargetReplica> answered) throws InterruptedException {
            String pending = "The operator has not answered. Run kubectl keelson doctor, and then this again.";
            return waiting.until(TIMEOUT, () -> Optional.of(target.refresh()).filter(answered), () -> pending);
        }

        /// Returns whether this caller wrote the request. The choices of one that stands are left as they are.
        private boolean ask(TargetReplica now, Replica.Replacement choice) {
            if (now.pair().isPresent()) {
                return false;
            }
            Authority.Member member = now.authority().member(now.name()).orElse(null);
            if (member == null || member.leaving()) {
                throw Exit.REFUSED.because(
                        "%s is retired or about to be, and its volume needs no replacement for it. Nothing was changed."
                                .formatted(now.name()));
            }
            return !now.replica().getSpec().replace()
                    && write(now, true, choice.name() == null && choice.node() == null ? null : choice);
        }

        private boolean write(TargetReplica now, boolean replace, Replica.@Nullable Replacement choice) {
            var spec = new HashMap<String, @Nullable Object>();
            spec.put("replace", replace);
            spec.put("replacement", choice);
            now.cluster().updateSpec(now.replica(), spec);
            return true;
        }

        private boolean isRefused(TargetReplica now) {
            Optional<String> objection = objection(now);
            objection.ifPresentOrElse(message -> lastObjection = message, () -> unopposedNanos = System.nanoTime());
            return !now.replica().getSpec().replace() || System.nanoTime() - unopposedNanos > REFUSAL_DELAY.toNanos();
        }

        /// A Replica's message is the operator's refusal, unless it repeats what the agent says of the store.
        private static Optional<String> objection(TargetReplica now) {
            Replica.Status status = now.replica().statusOrEmpty();
            StoreReport report = status.report();
            return Optional.ofNullable(status.message())
                    .filter(message -> report == null || !message.equals(report.detail()));
        }
    }
}
