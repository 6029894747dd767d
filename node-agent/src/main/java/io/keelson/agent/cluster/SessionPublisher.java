package io.keelson.agent.cluster;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.keelson.crds.Names;
import io.keelson.crds.Session;
import io.keelson.crds.Volume;
import io.keelson.engine.resync.SessionReport;
import io.keelson.kube.Api;
import io.keelson.kube.Informer;
import io.keelson.kube.WorkQueue;
import io.keelson.kube.objects.Metadata;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/// Records the sessions that this node leads as Session objects, and cancels those whose object is deleted.
final class SessionPublisher implements AutoCloseable {
    /// While the API server is away, the records of ended sessions beyond this many are dropped.
    private static final int MAX_UNPUBLISHED = 1024;

    final Informer<Session> informer;
    private final KubernetesClient client;
    private final String node;
    private final Orders orders;
    private final Function<String, Optional<Volume>> volumes;
    private final Map<Key, SessionProgress> progress = new ConcurrentHashMap<>();

    /// An object is made once, so that one that a person deleted stays deleted.
    private final Set<Key> created = ConcurrentHashMap.newKeySet();

    private final WorkQueue<Key> outbox = new WorkQueue<>("publish a session", 2, this::publish);

    private record Key(String volumeId, long epoch, long session) {}

    /// @param volumes finds a volume by its ID; it throws while that cannot be known
    SessionPublisher(KubernetesClient client, String node, Orders orders, Function<String, Optional<Volume>> volumes) {
        this.client = client;
        this.node = node;
        this.orders = orders;
        this.volumes = volumes;
        informer = Informer.of(client.resources(Session.class).withLabel(Names.NODE_LABEL, Names.nodeLabel(node)));
        informer.onDelete(this::objectDeleted);
    }

    void reportChanged(SessionReport report, long nowNanos) {
        var key = new Key(report.volumeId(), report.epoch(), report.session());
        SessionProgress latest = progress.merge(
                key,
                new SessionProgress(report, nowNanos, nowNanos),
                (before, _) -> new SessionProgress(report, before.startedNanos(), nowNanos));
        if (latest.ended() && progress.size() > MAX_UNPUBLISHED && !created.contains(key)) {
            progress.remove(key);
        } else {
            outbox.changed(key);
        }
    }

    private void objectDeleted(Session session) {
        if (!session.ended()) {
            Session.Spec spec = session.getSpec();
            orders.cancelSession(spec.volumeId(), spec.epoch(), spec.session());
        }
    }

    private void publish(Key key) {
        SessionProgress latest = progress.get(key);
        if (latest == null) {
            return;
        }
        volumes.apply(key.volumeId())
                .map(Metadata::nameOf)
                .ifPresent(volume -> write(key, Session.of(latest.spec(volume), node), latest.status()));
        if (latest.ended()) {
            progress.remove(key);
            created.remove(key);
        }
    }

    private void write(Key key, Session session, Session.Status status) {
        if (!created.contains(key)) {
            Api.unlessRaceLost(() -> client.resource(session).create());
            created.add(key);
        }
        Api.unlessRaceLost(() -> Api.mergeStatus(client, session, status));
    }

    @Override
    public void close() {
        outbox.close();
    }
}
