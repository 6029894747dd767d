package io.keelson.operator.volume;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.crds.Condition;
import io.keelson.crds.Replica;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import io.keelson.operator.Samples;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeletedReplicasTest {
    private final Authority authority = Samples.authority("id", 1, "a", "b");
    private final Volume volume = Samples.deleted(Samples.volume(authority, false));
    private final List<Replica> replicas = Samples.replicas(authority);

    @Test
    void aReplicaIsNoOrphanWhileAVolumeMayOwnIt() {
        var ready = Condition.of(Condition.READY, true, "Serving", "", Samples.NOW);
        Volume serving =
                volume.withStatus(VolumeStatus.of(Samples.plan(authority, true, false), 1, List.of(ready), null));
        Replica unlisted = Samples.replicas(Samples.authority("id", 2, "c")).getFirst();

        assertThat(DeletedReplicas.disowns(serving, replicas.getFirst())).isFalse();
        assertThat(DeletedReplicas.disowns(serving, unlisted)).isTrue();
        assertThat(DeletedReplicas.disowns(volume, unlisted))
                .as("an authority that may be behind")
                .isFalse();
        assertThat(DeletedReplicas.disowns(new Volume(), replicas.getFirst()))
                .as("a lost authority")
                .isFalse();
        assertThat(DeletedReplicas.disowns(null, replicas.getFirst())).isTrue();
    }
}
