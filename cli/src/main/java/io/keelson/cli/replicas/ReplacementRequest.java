package io.keelson.cli.replicas;

import io.keelson.authority.Authority;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Waiting;
import io.keelson.cli.replicas.Replace.Pair;
import io.keelson.crds.Replica;
import io.keelson.crds.StoreReport;
import java.time.Duration;
import java.util.HashMap;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// Sets `spec.replace`, and waits for the operator's answer. If that is no, it takes the request back: one that was
/// left standing would be carried out at some later time, when nobody expects it.
final class ReplacementRequest {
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

    Pair make(Replica.Replacement choice, Duration timeout) throws InterruptedException {
        boolean own = Cluster.retryingConflicts(() -> ask(target.refresh(), choice));
        TargetReplica answered = await(timeout, now -> now.pair().isPresent() || isRefused(now));
        if (answered.pair().isEmpty() && own) {
            Cluster.retryingConflicts(() -> write(target.refresh(), false, null));
            // The operator may have agreed in this very moment.
            answered = await(
                    timeout, now -> now.pair().isPresent() || objection(now).isEmpty());
        }
        boolean stillAsked = answered.replica().getSpec().replace();
        return answered.pair()
                .orElseThrow(() -> Exit.REFUSED.because(lastObjection
                        + (stillAsked
                                ? " An earlier request stands; set the Replica's spec.replace to false to take it back."
                                : " This request was taken back, so run it again then.")));
    }

    private TargetReplica await(Duration timeout, Predicate<TargetReplica> answered) throws InterruptedException {
        return waiting.until(
                timeout,
                () -> Optional.of(target.refresh()).filter(answered),
                () -> "The operator has not answered. Run kubectl keelson doctor, and then this again.");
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
