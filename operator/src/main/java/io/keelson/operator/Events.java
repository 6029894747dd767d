package io.keelson.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.Plan;
import io.keelson.crds.Condition;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.crds.Words;
import io.keelson.kube.Outage;
import io.keelson.kube.objects.EventObjects;
import io.keelson.kube.objects.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Tells people what happened to an object, as Events and in the log. Events are sent in the background, once, and
/// are dropped rather than piled up.
final class Events {
    private static final Logger LOG = LoggerFactory.getLogger(Events.class);
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final KubernetesClient client;
    private final Predicate<Instant> heldBack;
    private final Outage outage = new Outage("record events");
    private final Set<String> toldOfFormat = ConcurrentHashMap.newKeySet();
    private final Executor sender = new ThreadPoolExecutor(
            1, 1, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(4096), new ThreadPoolExecutor.DiscardOldestPolicy());

    Events(KubernetesClient client) {
        this(client, _ -> false);
    }

    /// @param heldBack whether an event of that time should still make way for other writes
    Events(KubernetesClient client, Predicate<Instant> heldBack) {
        this.client = client;
        this.heldBack = heldBack;
    }

    /// @param volume as it was before `status` was written
    void announce(Volume volume, Plan plan, VolumeStatus status) {
        Volume written = volume.withStatus(status);
        for (Notice notice : plan.events()) {
            raise(written, notice.reason().warning(), Words.camelCase(notice.reason()), notice.message());
        }
        newObstacles(volume.conditions(), status.conditions())
                .forEach(condition -> raise(written, true, condition.reason(), condition.message()));
    }

    static List<Condition> newObstacles(List<Condition> before, List<Condition> after) {
        Set<String> told = before.stream().map(Condition::message).collect(Collectors.toCollection(HashSet::new));
        return after.stream()
                .filter(condition -> condition.needsAttention() && told.add(condition.message()))
                .toList();
    }

    private static void log(HasMetadata object, boolean warning, String reason, String message) {
        String kind = object.getKind();
        String claim = object instanceof Volume volume ? Requests.claim(volume) : null;
        String key = switch (kind) {
            case "StorageNode" -> "node";
            case "PersistentVolumeClaim" -> "claim";
            default -> Character.toLowerCase(kind.charAt(0)) + kind.substring(1);
        };
        (warning ? LOG.atWarn() : LOG.atInfo())
                .addKeyValue(key, Cache.metaNamespaceKeyFunc(object))
                .addKeyValue("claim", claim)
                .addKeyValue(
                        "epoch",
                        object instanceof Volume volume && volume.getStatus() != null
                                ? volume.getStatus().epoch()
                                : null)
                .addKeyValue("reason", reason)
                .log("{}", message);
    }

    void newerFormat(Volume volume) {
        if (toldOfFormat.add(volume.getMetadata().getUid())) {
            raise(
                    volume,
                    true,
                    Words.camelCase(Reason.NEWER_FORMAT),
                    "A newer version of Keelson wrote this volume's authority, so this operator leaves it alone. Upgrade the operator.");
        }
    }

    void raise(HasMetadata object, boolean warning, String reason, String message) {
        log(object, warning, reason, message);
        Instant raised = Times.MONOTONIC.instant();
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
