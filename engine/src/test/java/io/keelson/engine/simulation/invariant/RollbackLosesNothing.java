package io.keelson.engine.simulation.invariant;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.engine.simulation.cluster.Causes;
import io.keelson.engine.simulation.cluster.Violation;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// A9: a restored API server names no other primary for an epoch, and the authority that ends the rollback goes on
/// from the latest one before it, beyond every number that was given out.
final class RollbackLosesNothing implements Invariant {
    private final Map<Long, Authority.Primary> named = new TreeMap<>();
    private final Set<String> endedAttachments = new HashSet<>();
    private @Nullable Authority latest;

    @Override
    public void forkWritten(Authority fork) {
        Violation.unless(
                fork.primary() == null || fork.primary().equals(named.get(fork.epoch())),
                "a restored API server named %s for epoch %d",
                fork.primary(),
                fork.epoch());
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        if (latest != null && Causes.includeAny(events, Reason.AUTHORITY_RESTORED)) {
            Violation.unless(
                    authority.epoch() > latest.epoch()
                            && authority.revision() > latest.revision()
                            && authority.memory().replicasNamed()
                                    >= latest.memory().replicasNamed()
                            && authority.lineage().lastNumber()
                                    >= latest.lineage().lastNumber(),
                    "%s gives out again what %s did",
                    authority,
                    latest);
        }
        if (authority.primary() != null) {
            named.put(authority.epoch(), authority.primary());
        }
        String attachment = attachmentOf(authority);
        Violation.unless(!endedAttachments.contains(attachment), "the attachment %s came back", attachment);
        if (latest != null
                && latest.attachment() != null
                && !attachmentOf(latest).equals(attachment)) {
            endedAttachments.add(attachmentOf(latest));
        }
        latest = authority;
    }

    private static String attachmentOf(Authority authority) {
        return authority.attachment() == null ? "" : authority.attachment().id();
    }
}
