package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.StoreState;
import io.keelson.authority.step.VolumeState;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class CreationTest {
    private final Scene scene = new Scene(3);

    @Test
    void storesThatOpenOneByOneAreRecordedInOneWrite() {
        scene.replicas = 3;
        scene.plan();
        for (Authority.Member member : scene.authority.members()) {
            scene.answer(member);
            scene.plan();
        }

        assertThat(scene.history).extracting(Authority::epoch).containsExactly(0L, 1L);
    }

    @Test
    void aStoreThatDoesNotOpenDelaysTheOthersOnlySoLong() {
        scene.replicas = 3;
        scene.plan();
        scene.store("n3").state = StoreState.OPENING;

        scene.run(VolumeState.CREATION_WAIT.plus(Duration.ofSeconds(1)));

        assertThat(scene.voterNodes()).containsExactlyInAnyOrder("n1", "n2");
    }
}
