package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.PeerRelay;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Daemon;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// Links between the agents are cut, flap and are slow, while all of them reach the API server.
class PartitionIT extends ClusterTest {
    private static PeerRelay peerRelay;
    private static int relayedPort;

    /// A cluster that was made anew after a failure has other ports.
    @BeforeEach
    void relay() {
        int port = cluster.home().port(Home.NODES.getFirst());
        if (port != relayedPort) {
            if (peerRelay != null) {
                peerRelay.close();
            }
            relayedPort = port;
            peerRelay = cluster.relay();
            restartAgents("127.0.0.2");
        }
    }

    @AfterAll
    static void removeRelay() {
        peerRelay.close();
        if (cluster.home().exists()) {
            restartAgents("127.0.0.1");
        }
    }

    @Test
    @Tag("long")
    void aDelayAFlappingLinkAndACutOfOneDirectionEndInAHealthyVolume() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);
        Replica primary = volume.primary();
        Replica follower = volume.followers().getFirst();
        long epoch = volume.epoch();

        peerRelay.delayAll(Duration.ofMillis(20));
        writer.awaitProgress();
        for (int flap = 0; flap < 2; flap++) {
            peerRelay.cut(follower.node(), primary.node());
            awaitReplica(follower, "Unreachable");
            peerRelay.healAll();
            awaitReplica(follower, "InSync");
        }
        assertThat(volume.epoch()).isEqualTo(epoch);

        Home.NODES.forEach(node -> peerRelay.cut(primary.node(), node));
        volume.await("led by another", status -> status.is("Ready") && status.number("/status/epoch") > epoch);
        writer.awaitProgress();
        peerRelay.healAll();

        assertHealsWithNoRebuild(volume, writer, epoch);
    }

    @Test
    @Tag("long")
    void aPrimaryThatReachesTooFewForAWriteGivesWayToOneThatReachesAll() {
        Volume volume = localVolume();
        volume.change("{minReplicas: 3}");
        volume.await(
                "strict", status -> Volume.isHealthy(status) && status.number("/status/authority/minReplicas") == 3);
        CheckedWriter writer = writeTo(volume);
        List<Replica> followers = volume.followers();
        long epoch = volume.epoch();

        peerRelay.part(volume.primary().node(), followers.getFirst().node());

        volume.await(
                "led from between",
                status -> Volume.isHealthy(status)
                        && status.text("/status/primary/node")
                                .equals(followers.getLast().node()));
        writer.awaitProgress();
        peerRelay.healAll();
        assertHealsWithNoRebuild(volume, writer, epoch);
    }

    /// A7. Once the other follower is cut off, only one that has caught up can acknowledge a write.
    @Test
    @Tag("long")
    void withoutTheControlPlaneAFollowerThatWasCutOffAndRestartedCatchesUp() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        List<Replica> followers = volume.followers();
        long epoch = volume.epoch();
        Daemon.killTogether(cluster.daemons(List.of(Home.OPERATOR, Home.API_SERVER)));

        peerRelay.isolate(followers.getFirst().node());
        writer.flood(8 * MEBIBYTE);
        agentOf(followers.getFirst()).kill();
        cluster.startAndAwaitReady(followers.getFirst().node());
        peerRelay.healAll();
        peerRelay.isolate(followers.getLast().node());
        writer.flood(8 * MEBIBYTE);
        peerRelay.healAll();

        cluster.start(Home.API_SERVER);
        cluster.start(Home.OPERATOR);
        assertHealsWithNoRebuild(volume, writer, epoch);
    }

    private static void assertHealsWithNoRebuild(Volume volume, CheckedWriter writer, long epochBefore) {
        assertThat(volume.awaitHealthy().number("/status/epoch")).isLessThanOrEqualTo(epochBefore + 4);
        assertThat(api().listOfVolume(Kind.SESSION, volume.name()))
                .noneMatch(session -> session.text("/spec/kind").equals("Rebuild"));
        assertEachReplicaServes(volume, writer);
    }

    private static void restartAgents(String address) {
        Daemon.stopTogether(cluster.daemons(Home.NODES));
        Home.NODES.forEach(cluster::start);
        for (String node : Home.NODES) {
            api().await(
                            Kind.STORAGE_NODE,
                            node,
                            "at " + address,
                            status -> status.is("Ready")
                                    && status.text("/spec/address").equals(address));
        }
    }
}
