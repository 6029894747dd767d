package io.keelson.kube;

import static io.keelson.kube.objects.Metadata.nameOf;
import static io.keelson.kube.objects.Metadata.versionOf;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/// Knows when a watch has yet to show this process's last write of an object. Acting on the older copy would repeat
/// that write or conflict with it, and the watch event that is on its way brings another turn.
public final class OwnWrites {
    /// A watch that is further behind may be broken, and a restored etcd may never send the event.
    static final Duration PATIENCE = Duration.ofSeconds(2);

    private record Replaced(String version, Instant time) {}

    private final InstantSource clock;
    private final Map<String, Replaced> byName = new ConcurrentHashMap<>();

    public OwnWrites(InstantSource clock) {
        this.clock = clock;
    }

    /// @param answer the API server's, which has the same version if the write changed nothing: then no event comes
    public void note(HasMetadata watched, HasMetadata answer) {
        if (!versionOf(watched).equals(versionOf(answer))) {
            byName.put(nameOf(watched), new Replaced(versionOf(watched), clock.instant()));
        }
    }

    public boolean hasReplaced(HasMetadata watched) {
        Replaced kept = byName.computeIfPresent(nameOf(watched), (_, last) -> isBehind(watched, last) ? last : null);
        return kept != null;
    }

    private boolean isBehind(HasMetadata watched, Replaced last) {
        return last.version.equals(versionOf(watched)) && clock.instant().isBefore(last.time.plus(PATIENCE));
    }
}
