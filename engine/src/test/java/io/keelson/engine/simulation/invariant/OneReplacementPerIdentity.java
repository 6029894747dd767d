package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.maintenance.EvacuationProgress;
import io.keelson.engine.simulation.cluster.Causes;
import io.keelson.engine.simulation.cluster.Violation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// P2: an identity keeps its first replacement, unless an evacuation is undone, and has retired by the time that one
/// votes.
final class OneReplacementPerIdentity implements Invariant {
    private final Map<String, String> replacements = new HashMap<>();

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        if (Causes.includeAny(events, Reason.SALVAGED)) {
            // The survivor stays, and a replacement that it was waiting for is retired with the rest.
            replacements.remove(authority.voters().getFirst());
        }
        authority.retired().stream()
                .filter(retirement -> retirement.reason().equals(EvacuationProgress.UNDONE))
                .forEach(undone -> replacements.values().remove(undone.replica()));
        authority.retired().forEach(retirement -> note(retirement.replica(), retirement.replacement()));
        for (Authority.Member member : authority.members()) {
            note(member.replica(), member.replacement());
            Violation.unless(
                    member.replacement() == null || !authority.voters().contains(member.replacement()),
                    "the replacement of %s votes before it has retired",
                    member);
        }
    }

    private void note(String replica, @Nullable String replacement) {
        String first = replacements.putIfAbsent(replica, replacement);
        Violation.unless(
                first == null || first.equals(replacement),
                "%s was replaced by %s, then by %s",
                replica,
                first,
                replacement);
    }
}
