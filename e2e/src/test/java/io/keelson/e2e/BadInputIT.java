package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.devtools.cluster.Api;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Command;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// What cannot be done is refused or reported in plain words, and changes nothing.
class BadInputIT extends ClusterTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "{size: 0}                               | greater than zero",
                "{size: 1GB}                             | such as 500M or 1.5Gi",
                "{size: 1Gi, replicas: 0}                | from 1 to 7 replicas",
                "{size: 1Gi, replicas: 2, minReplicas: 3}| minReplicas cannot be above replicas"
            })
    void theApiServerRefusesAnImpossibleSpec(String spec, String reason) {
        assertThatThrownBy(() -> create(spec)).hasMessageContaining(reason);
    }

    @Test
    void aVolumeCannotShrink() {
        Volume volume = create("{size: 1.5Gi}");

        assertThatThrownBy(() -> volume.change("{size: 1G}")).hasMessageContaining("cannot shrink");
    }

    @Test
    void tooFewNodesShowUntilFewerReplicasAreAskedFor() {
        Volume volume = create("{size: 64Mi, replicas: 5}");
        assertThat(awaitObstacle(volume, "Placed", "TooFewNodes")).contains("node");

        volume.change("{replicas: 4}");

        assertThat(volume.awaitHealthy().is("Placed")).isTrue();
    }

    @Test
    void tooLittleSpaceShowsUntilAnotherVolumeGoes() {
        long capacity = api().get(Kind.STORAGE_NODE, "node-1").number("/status/disks/0/capacityBytes");
        String overHalfTheLimit = "{size: %d, replicas: 4}".formatted(capacity / 10 * 11);
        Volume first = create(overHalfTheLimit);
        first.awaitHealthy();
        Volume second = create(overHalfTheLimit);
        assertThat(awaitObstacle(second, "Placed", "TooLittleSpace")).isNotBlank();

        first.delete();

        assertThat(second.awaitHealthy().is("Placed")).isTrue();
    }

    @Test
    void anUnknownNodeShowsUntilAKnownOneIsNamed() {
        Volume volume = create("{size: 64Mi, attachTo: node-9}");
        assertThat(awaitObstacle(volume, "Attached", "UnknownNode")).contains("node-9");

        volume.attachTo("node-1");

        assertThat(volume.get().is("Attached")).isTrue();
    }

    @Test
    @Tag("long")
    void aSecondAgentOnOneDirectoryIsRefused() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);

        Command.Result second = cluster.agentCommand(volume.primary().node(), 0).attempt();

        assertThat(second.status()).isNotZero();
        assertThat(second.output()).containsIgnoringCase("another agent");
        writer.awaitProgress();
        writer.stop();
        writer.verify(volume.uri());
    }

    @Test
    void anAgentCannotWriteAVolume() {
        Volume volume = create("{size: 64Mi}");

        try (Api agent = cluster.apiAs("node-1")) {
            assertThat(agent.find(Kind.VOLUME, volume.name())).isPresent();
            assertThatThrownBy(() -> agent.change(Kind.VOLUME, volume.name(), "{attachTo: node-1}"))
                    .hasMessageContaining("Forbidden");
        }
    }

    @Test
    void aRetiredOrInvalidIdentityIsRefused() {
        Volume volume = localVolume();
        Replica retired = volume.followers().getFirst();
        volume.replace(retired, volume.name() + "-new");
        volume.awaitHealthyWithout(retired);
        List<Replica> voters = volume.voters();
        Replica next = volume.followers().getFirst();
        String request = "{replace: true, replacement: {name: '%s'}}";

        assertThatThrownBy(() -> api().change(Kind.REPLICA, next.name(), request.formatted("no such/name")))
                .hasMessageContaining("an identity is");
        api().change(Kind.REPLICA, next.name(), request.formatted(retired.name()));

        assertThat(awaitRefusal(next)).contains("it is retired");
        assertThat(volume.voters()).isEqualTo(voters);
        assertThat(retiredOf(volume)).containsExactly(retired.name());
    }

    @Test
    void theLastGoodCopyIsNotReplaced() {
        Volume volume = create("{size: 64Mi, replicas: 1}");
        volume.awaitHealthy();
        Replica only = volume.primary();

        api().change(Kind.REPLICA, only.name(), "{replace: true}");

        assertThat(awaitRefusal(only)).contains("last good copy");
        assertThat(volume.awaitHealthy().texts("/status/voters")).containsExactly(only.name());
        assertThat(api().listOfVolume(Kind.REPLICA, volume.name())).hasSize(1);
    }

    @Test
    void withNoNodeToMoveToTheVolumeKeepsServingAndSaysSo() {
        Volume volume = create("{size: 64Mi, replicas: 4, attachTo: node-1}");
        volume.awaitHealthy();
        CheckedWriter writer = writeTo(volume);
        List<Replica> voters = volume.voters();

        api().change(Kind.REPLICA, volume.followers().getFirst().name(), "{replace: true}");

        assertThat(awaitObstacle(volume, "Placed", "TooFewNodes")).contains("node");
        writer.awaitProgress();
        assertThat(volume.voters()).isEqualTo(voters);
    }

    private static String awaitRefusal(Replica replica) {
        return api().await(Kind.REPLICA, replica.name(), "refused", status -> status.has("/status/message"))
                .text("/status/message");
    }
}
