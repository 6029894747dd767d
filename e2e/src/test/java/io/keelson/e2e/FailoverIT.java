package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.system.Daemon;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// Losing a node needs no person, and a client on another node sees only a pause.
class FailoverIT extends ClusterTest {
    @Test
    void aKilledPrimaryAndThenAKilledFollowerLoseNothing() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);

        Replica primary = volume.primary();
        agentOf(primary).kill();
        writer.awaitProgress();
        assertThat(volume.primary()).isNotEqualTo(primary);
        bringBack(volume, primary);

        Replica follower = volume.followers().getFirst();
        long epoch = volume.epoch();
        agentOf(follower).kill();
        writer.awaitProgress();
        bringBack(volume, follower);

        assertThat(volume.epoch()).as("a follower's death needs no election").isEqualTo(epoch);
        assertEachReplicaServes(volume, writer);
    }

    @Test
    void aFrozenPrimaryAndThenAFrozenFollowerLoseNothing() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);

        Replica primary = volume.primary();
        agentOf(primary).freeze();
        writer.awaitProgress();
        Replica successor = volume.primary();
        bringBack(volume, primary);
        assertThat(volume.primary()).isEqualTo(successor).isNotEqualTo(primary);

        Replica follower = volume.followers().getFirst();
        agentOf(follower).freeze();
        writer.awaitProgress();
        bringBack(volume, follower);

        assertThat(volume.primary()).isEqualTo(successor);
        assertEachReplicaServes(volume, writer);
    }

    @Test
    void withoutAQuorumWritesWaitAndDoNotFail() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        List<Daemon> followers =
                volume.followers().stream().map(ClusterTest::agentOf).toList();

        followers.forEach(Daemon::freeze);
        assertThat(volume.awaitPhase("Unavailable").is("Ready")).isFalse();
        followers.forEach(Daemon::thaw);

        writer.awaitProgress();
        volume.awaitHealthy();
        assertEachReplicaServes(volume, writer);
    }

    /// T1: the frozen node still holds writes and a live connection, and none of it lands once it thaws.
    @Test
    @Tag("long")
    void theAttachmentMovesAwayFromAFrozenNodeAndBack() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        Replica frozen = volume.primary();
        String other = volume.followers().getFirst().node();
        String firstUri = volume.uri();

        agentOf(frozen).freeze();
        volume.change("{attachTo: %s}".formatted(other));
        volume.await(
                "served on " + other,
                status -> status.text("/status/attachment/node").equals(other) && status.has("/status/attachment/uri"));
        CheckedWriter successor = writeTo(volume);
        bringBack(volume, frozen);
        writer.awaitBroken();
        successor.awaitProgress();
        successor.stop();
        volume.attachTo(frozen.node());

        assertThat(volume.uri()).isNotEqualTo(firstUri);
        assertThatThrownBy(() -> NbdClient.connect(firstUri)).isInstanceOf(IOException.class);
        assertEachReplicaServes(volume, successor);
    }

    @Test
    @Tag("long")
    void twoOperatorsAtOnceAreSafe(@TempDir Path directory) {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);
        var second = new Daemon(directory);
        try {
            second.start(cluster.operatorCommand());
            second.await("the second operator to start", () -> second.logTail().contains("is running"));

            Replica primary = volume.primary();
            agentOf(primary).freeze();
            writer.awaitProgress();
            bringBack(volume, primary);
            api().change(Kind.REPLICA, primary.name(), "{replace: true}");
            volume.awaitHealthyWithout(primary);

            assertThat(retiredOf(volume)).containsExactly(primary.name());
            assertThat(api().listOfVolume(Kind.REPLICA, volume.name())).hasSize(4);
            assertEachReplicaServes(volume, writer);
            second.requireRunning();
        } finally {
            second.kill();
        }
    }

    @Test
    void aVolumeWithoutAFenceQuorumWaitsUntilAPersonSalvagesIt() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);
        writer.stop();
        List<Replica> gone = List.of(volume.primary(), volume.followers().getFirst());
        Replica survivor = volume.followers().getLast();
        // Promotion shows that the survivor holds every write, so that salvage may lose none.
        promote(volume, survivor);
        promote(volume, gone.getFirst());

        gone.forEach(replica -> agentOf(replica).freeze());
        assertThat(awaitObstacle(volume, "Ready", "NoFenceQuorum"))
                .contains(gone.stream().map(Replica::name).toList());
        assertThat(volume.get().phase()).isEqualTo("Unavailable");
        volume.change("{salvage: {replica: %s, epoch: %d}}".formatted(survivor.name(), volume.epoch()));

        volume.await("serving", status -> status.is("Ready"));
        writer.verify(volume.uri());
        gone.forEach(replica -> agentOf(replica).thaw());
        volume.awaitHealthy();
        assertThat(retiredOf(volume))
                .containsAll(gone.stream().map(Replica::name).toList());
        assertThat(volume.voters()).contains(survivor).doesNotContainAnyElementsOf(gone);
        assertEachReplicaServes(volume, writer);
    }

    private static void bringBack(Volume volume, Replica replica) {
        awaitReplica(replica, "Unreachable");
        agentOf(replica).thaw();
        cluster.start(replica.node());
        awaitReplica(replica, "InSync");
        volume.awaitHealthy();
    }
}
