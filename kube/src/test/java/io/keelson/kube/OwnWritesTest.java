package io.keelson.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.keelson.crds.Volume;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class OwnWritesTest {
    private Instant now = Instant.EPOCH;
    private final OwnWrites writes = new OwnWrites(() -> now);

    @Test
    void aCopyIsOutOfDateUntilTheWatchMovesOn() {
        writes.note(at("1"), at("2"));

        assertThat(writes.hasReplaced(at("1"))).isTrue();
        assertThat(writes.hasReplaced(at("2"))).isFalse();
    }

    @Test
    void nobodyWaitsForAnEventThatWillNotCome() {
        writes.note(at("1"), at("1"));
        assertThat(writes.hasReplaced(at("1"))).isFalse();

        writes.note(at("1"), at("2"));
        now = now.plus(OwnWrites.PATIENCE);
        assertThat(writes.hasReplaced(at("1"))).isFalse();
    }

    private static HasMetadata at(String version) {
        var volume = new Volume();
        volume.setMetadata(new ObjectMetaBuilder()
                .withName("data")
                .withResourceVersion(version)
                .build());
        return volume;
    }
}
