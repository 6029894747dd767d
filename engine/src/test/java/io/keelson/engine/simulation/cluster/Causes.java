package io.keelson.engine.simulation.cluster;

import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import java.util.List;

/// Tells why an authority was written, from the events of its plan.
public final class Causes {
    private Causes() {}

    public static boolean includeAny(List<Notice> events, Reason... reasons) {
        return events.stream().map(Notice::reason).anyMatch(List.of(reasons)::contains);
    }
}
