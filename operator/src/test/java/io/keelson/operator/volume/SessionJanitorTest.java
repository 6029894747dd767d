package io.keelson.operator.volume;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.crds.Session;
import io.keelson.crds.Volume;
import io.keelson.operator.Samples;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SessionJanitorTest {
    private final Optional<Volume> atEpochThree =
            Optional.of(Samples.volume(Samples.authority("id", 1, "a", "b"), false));

    private static Session session(String volumeId, String replica, long epoch, long number, Session.Phase phase) {
        Session session = Session.of(
                new Session.Spec("demo", volumeId, replica, Session.Kind.Catchup, null, epoch, number, 0, 0, 0),
                "node");
        session.setStatus(new Session.Status(phase, null, 0, 0, 0, 0, 0, 0, null, null));
        return session;
    }

    @Test
    void onlyAnUnfinishedSessionOfAPastEpochIsFailed() {
        Session stale = session("id", "a", 2, 2, Session.Phase.Running);
        var cleanup = SessionJanitor.Cleanup.of(
                atEpochThree,
                List.of(
                        stale,
                        session("id", "a", 2, 1, Session.Phase.Completed),
                        session("id", "a", 3, 1, Session.Phase.Running)));
        assertThat(cleanup.fail()).containsExactly(stale);
        assertThat(cleanup.delete()).isEmpty();
    }

    @Test
    void aSessionThatLostItsLabelsGoes() {
        Session bare = session("id", "a", 3, 1, Session.Phase.Running);
        bare.getMetadata().getLabels().clear();

        assertThat(SessionJanitor.Cleanup.of(atEpochThree, List.of(bare)).delete())
                .containsExactly(bare);
    }

    @Test
    void theLastFewOfEachReplicaAreKept() {
        var sessions = new ArrayList<>(List.of(session("id", "b", 1, 1, Session.Phase.Completed)));
        Session oldest = session("id", "a", 1, 99, Session.Phase.Completed);
        sessions.add(oldest);
        IntStream.range(0, SessionJanitor.KEPT_PER_REPLICA)
                .forEach(number -> sessions.add(session("id", "a", 2, number, Session.Phase.Failed)));
        assertThat(SessionJanitor.Cleanup.of(atEpochThree, sessions).delete()).containsExactly(oldest);
    }

    @Test
    void sessionsGoWithTheirVolumeOrReplica() {
        List<Session> strays = List.of(
                session("earlier", "a", 3, 1, Session.Phase.Running),
                session("id", "gone", 3, 2, Session.Phase.Failed));
        assertThat(SessionJanitor.Cleanup.of(atEpochThree, strays).delete())
                .containsExactlyInAnyOrderElementsOf(strays);
        assertThat(SessionJanitor.Cleanup.of(Optional.empty(), strays).delete()).hasSize(2);
    }
}
