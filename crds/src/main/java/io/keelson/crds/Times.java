package io.keelson.crds;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/// Times as Kubernetes writes them: RFC 3339, in whole seconds.
public final class Times {
    private Times() {}

    public static String format(Instant time) {
        return time.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    public static String now() {
        return format(Instant.now());
    }
}
