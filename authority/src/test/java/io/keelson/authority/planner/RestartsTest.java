package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.PeerState;
import io.keelson.authority.StoreState;
import io.keelson.authority.maintenance.Restarts;
import io.keelson.authority.maintenance.Restarts.Agent;
import io.keelson.authority.maintenance.Restarts.Group;
import io.keelson.authority.maintenance.Restarts.Lag;
import io.keelson.authority.maintenance.VolumeSummary;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class RestartsTest {
    private static final Group A = new Group("a", true, true);
    private static final Group B = new Group("b", true, true);
    private static final Agent A1 = new Agent("a1", "a", "n1", true, true, false);
    private static final Agent A2 = new Agent("a2", "a", "n2", true, true, false);

    private final Scene scene = Scene.healthy(3, 3);

    private Optional<Lag> lag(String node) {
        scene.run(Duration.ofSeconds(10));
        return Restarts.lag(node, scene.now(), List.of(scene.summary()));
    }

    @Test
    void aNodeIsWaitedForUntilItsOwnReplicasAreInSync() {
        scene.store("n2").progress = PeerState.CATCHING_UP;
        assertThat(lag("n2").orElseThrow().advancing()).isTrue();
        assertThat(lag("n3")).isEmpty();

        scene.store("n2").state = StoreState.BLOCKED;
        assertThat(lag("n2").orElseThrow())
                .matches(lag -> !lag.advancing() && lag.message().contains("has failed"));

        scene.store("n2").state = StoreState.READY;
        scene.store("n2").progress = PeerState.IN_SYNC;
        assertThat(lag("n2")).isEmpty();
    }

    @Test
    void onlyAVolumeThatWasDownBeforeIsPassedOver() {
        scene.lose("n1", "n2");
        assertThat(lag("n3").orElseThrow().message()).contains("I/O waits for");

        var longDown = new VolumeSummary(scene.plan, scene.now().minus(Duration.ofHours(1)));
        var justDown = new VolumeSummary(scene.plan, scene.now().minusSeconds(5));
        assertThat(Restarts.lag("n3", scene.now(), List.of(longDown))).isEmpty();
        assertThat(Restarts.lag("n3", scene.now(), List.of(justDown))).isPresent();
    }

    @Test
    void aGroupKeepsItsTurnUntilItsLastAgentIsAvailable() {
        assertThat(Restarts.turn(null, List.of(B, A))).contains("a");
        assertThat(Restarts.turn("b", List.of(A, B))).contains("b");
        assertThat(Restarts.turn("b", List.of(A, new Group("b", false, false)))).contains("b");
        assertThat(Restarts.turn("b", List.of(A, new Group("b", false, true)))).contains("a");
        assertThat(Restarts.turn("a", List.of(new Group("a", false, true)))).isEmpty();
    }

    @Test
    void noAgentMayStopWhileOneOfAnotherGroupIsDownOrMayStop() {
        assertThat(Restarts.permits(A, List.of(A1, A2, new Agent("b3", "b", "n3", true, true, false))))
                .containsExactlyInAnyOrder("a1", "a2");
        assertThat(Restarts.permits(A, List.of(A1, new Agent("b3", "b", "n3", false, true, false))))
                .isEmpty();
        assertThat(Restarts.permits(A, List.of(A1, new Agent("b3", "b", "n3", true, true, true))))
                .isEmpty();
    }

    @Test
    void agentsThatChangeTheirGroupGoSingly() {
        var next1 = new Agent("b1", "b", "n1", false, false, false);
        var next2 = new Agent("b2", "b", "n2", false, false, false);

        assertThat(Restarts.permits(A, List.of(A1, A2, next1, next2))).containsExactly("a1");
        assertThat(Restarts.permits(A, List.of(A2, next1, next2))).isEmpty();
    }
}
