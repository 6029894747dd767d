package io.keelson.cli.status;

import io.keelson.crds.Scrub;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// One caller's place among all who want a volume verified. There is one annotation, and a new value starts the scrub
/// anew. So a caller waits for a request that is pending, and takes the result of any that was made after its own
/// start: that scrub has read everything that the caller could have known of.
final class ScrubRequest {
    /// A result stays for this long before the next request, so that its caller gets to see it.
    static final Duration GRACE_PERIOD = Duration.ofMillis(1500);

    /// The values that a scrub from before this caller's start may carry.
    private final Set<String> old = new HashSet<>();

    private final Set<String> fresh = new HashSet<>();
    private final String followed;
    private @Nullable Long pendingNanos;
    private long repairedBefore;

    ScrubRequest(String annotation, Scrub scrub) {
        old.addAll(List.of("", annotation));
        Optional.ofNullable(scrub.last()).ifPresent(last -> old.add(last.request()));
        Optional.ofNullable(scrub.running()).ifPresent(running -> old.add(running.request()));
        followed = isPending(annotation, scrub) ? annotation : "";
    }

    static boolean isPending(String annotation, Scrub scrub) {
        Scrub.Finished last = scrub.last();
        return !annotation.isEmpty() && (last == null || !last.request().equals(annotation));
    }

    /// Takes in a new reading, and says whether to set the annotation now.
    boolean mustAsk(String annotation, Scrub scrub, long nowNanos) {
        if (!old.contains(annotation)) {
            fresh.add(annotation);
        }
        Scrub.Finished last = scrub.last();
        if (last != null && !followed.isEmpty() && last.request().equals(followed)) {
            repairedBefore = last.repaired();
        }
        if (isPending(annotation, scrub)) {
            pendingNanos = nowNanos;
            return false;
        }
        Scrub.Running running = scrub.running();
        return answer(scrub).isEmpty()
                && (running == null || !fresh.contains(running.request()))
                && (pendingNanos == null || nowNanos - pendingNanos > GRACE_PERIOD.toNanos());
    }

    void asked(String token) {
        fresh.add(token);
    }

    Optional<Scrub.Finished> answer(Scrub scrub) {
        return Optional.ofNullable(scrub.last()).filter(last -> fresh.contains(last.request()));
    }

    /// What the scrub that this caller waited for repaired. That damage may have been there at the caller's start.
    long repairedBefore() {
        return repairedBefore;
    }
}
