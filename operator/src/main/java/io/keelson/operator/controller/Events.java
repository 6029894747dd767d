package io.keelson.operator.controller;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.crds.Condition;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.kube.Outage;
import io.keelson.kube.objects.EventObjects;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Tells people what happened to an object, as Events and in the log. Events are sent in the background, once, and
/// are dropped rather than piled up.
public final class Events {
    private static final Logger LOG = LoggerFactory.getLogger(Events.class);
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final KubernetesClient client;
    private final Clock clock;
    private final Executor sender;
    private final Predicate<Instant> heldBack;
    private final Outage outage = new Outage("record events");

    /// @param sender runs one task at a time, and bounds those that wait
    /// @param heldBack whether an event of that time should still make way for other writes
    public Events(KubernetesClient client, Clock clock, Executor sender, Predicate<Instant> heldBack) {
        this.client = client;
        this.clock = clock;
        this.sender = sender;
        this.heldBack = heldBack;
    }

    public static List<Condition> newObstacles(List<Condition> before, List<Condition> after) {
        Set<String> told = before.stream().map(Condition::message).collect(Collectors.toCollection(HashSet::new));
        return after.stream()
                .filter(condition -> condition.needsAttention() && told.add(condition.message()))
                .toList();
    }

    private static void log(HasMetadata object, boolean warning, String reason, String message) {
        String kind = object.getKind();
        Optional<Volume> volume = object instanceof Volume found ? Optional.of(found) : Optional.empty();
        String key = switch (kind) {
            case "StorageNode" -> "node";
            case "PersistentVolumeClaim" -> "claim";
            default -> Character.toLowerCase(kind.charAt(0)) + kind.substring(1);
        };
        Long epoch = volume.map(Volume::getStatus).map(VolumeStatus::epoch).orElse(null);
        (warning ? LOG.atWarn() : LOG.atInfo())
                .addKeyValue(key, Cache.metaNamespaceKeyFunc(object))
                .addKeyValue("claim", volume.flatMap(Volume::claim).orElse(null))
                .addKeyValue("epoch", epoch)
                .addKeyValue("reason", reason)
                .log("{}", message);
    }

    public void raise(HasMetadata object, boolean warning, String reason, String message) {
        log(object, warning, reason, message);
        Instant raised = clock.monotonic();
        var event = EventObjects.of("keelson-operator", object, warning, reason, message);
        sender.execute(() -> {
            while (heldBack.test(raised)) {
                LockSupport.parkNanos(PAUSE.toNanos());
            }
            try {
                client.resource(event).create();
                outage.succeeded();
            } catch (KubernetesClientException failure) {
                outage.failed(failure);
            }
        });
    }
}
