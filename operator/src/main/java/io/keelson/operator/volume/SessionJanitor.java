package io.keelson.operator.volume;

import io.keelson.crds.Names;
import io.keelson.crds.Session;
import io.keelson.crds.Volume;
import io.keelson.kube.Api;
import io.keelson.operator.cluster.ClusterView;
import io.keelson.operator.controller.ApiClient;
import io.keelson.operator.controller.Clock;
import io.keelson.operator.controller.ClusterController;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// Fails the Sessions of past epochs, whose primaries may never speak again, and prunes old ones.
public final class SessionJanitor extends ClusterController {
    static final int KEPT_PER_REPLICA = 5;

    private final ClusterView view;

    public SessionJanitor(ApiClient api, ClusterView view, Clock clock) {
        super("tidy up sessions", api, clock);
        this.view = view;
        wakeOn(view.sessions, view.volumes);
    }

    @Override
    protected void round() {
        view.sessions.list().stream()
                .collect(Collectors.groupingBy(session -> session.getSpec().volume()))
                .forEach(this::sweep);
    }

    private void sweep(String volume, List<Session> sessions) {
        if (Cleanup.of(view.volumes.get(volume), sessions).isEmpty()) {
            return;
        }
        // Deleting a running Session cancels it, so a view that is behind must not decide.
        var cleanup = Cleanup.of(api.get(Volume.class, volume), sessions);
        for (Session session : cleanup.fail()) {
            var failed = new Failure(Session.Phase.Failed, "Its epoch is over; the new primary decides again.", null);
            Api.unlessRaceLost(() -> api.patchStatus(session, failed));
        }
        cleanup.delete().forEach(session -> api.client().resource(session).delete());
    }

    private record Failure(
            Session.Phase phase, String message, @Nullable String timeLeft) {}

    record Cleanup(List<Session> fail, List<Session> delete) {
        private static final Comparator<Session> NEWEST_FIRST = Comparator.<Session>comparingLong(
                        session -> session.getSpec().epoch())
                .thenComparingLong(session -> session.getSpec().session())
                .reversed();

        static Cleanup of(Optional<Volume> volume, List<Session> sessions) {
            var cleanup = new Cleanup(new ArrayList<>(), new ArrayList<>());
            var seen = new HashMap<String, Integer>();
            for (Session session : sessions.stream().sorted(NEWEST_FIRST).toList()) {
                Session.Spec spec = session.getSpec();
                boolean listed = volume.isPresent() && volume.get().lists(spec.volumeId(), spec.replica());
                // Without the label its agent has taken it for deleted, and may no longer write it.
                boolean labelled = session.getMetadata().getLabels().containsKey(Names.NODE_LABEL);
                if (!listed || !labelled || seen.merge(spec.replica(), 1, Integer::sum) > KEPT_PER_REPLICA) {
                    cleanup.delete.add(session);
                } else if (!session.ended()
                        && spec.epoch() < volume.get().getStatus().epoch()) {
                    cleanup.fail.add(session);
                }
            }
            return cleanup;
        }

        boolean isEmpty() {
            return fail.isEmpty() && delete.isEmpty();
        }
    }
}
