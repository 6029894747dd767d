package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// Replicas are replaced on request and by themselves, once each, and a retired one never returns.
class ReplacementIT extends ClusterTest {
    @Test
    @Tag("long")
    void aRetiredStoreIsKeptUntilAPersonDeletesItsReplica() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        Replica old = volume.primary();
        Path store = storeOf(old);

        Replica replacement = volume.replace(old, volume.name() + "-new");
        volume.awaitHealthyWithout(old);
        api().await(Kind.REPLICA, old.name(), "shown with its size", status -> status.has("/status/kept"));
        api().change(Kind.REPLICA, old.name(), "{replace: false, replacement: null}");
        api().change(Kind.REPLICA, old.name(), "{replace: true}");
        assertEachReplicaServes(volume, writer);

        assertThat(volume.get().text("/status/retired/0/replacement")).isEqualTo(replacement.name());
        assertThat(api().listOfVolume(Kind.REPLICA, volume.name())).hasSize(4);
        awaitReplica(old, "Retired");
        assertThat(Folders.usedBytes(store)).isGreaterThan(SIZE / 2);
        api().delete(Kind.REPLICA, old.name());
        api().awaitGone(Kind.REPLICA, old.name());
        assertThat(store).doesNotExist();
    }

    @Test
    @Tag("long")
    void theOperatorIsKilledAtEachStepOfAReplacement() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        Replica old = volume.followers().getFirst();
        Daemon spare = cluster.daemon(volume.spareNode());
        int kills = 0;

        cluster.daemon(Home.OPERATOR).kill();
        api().change(Kind.REPLICA, old.name(), "{replace: true}");
        for (; retiredOf(volume).isEmpty(); kills++) {
            killOperatorAfterItsNextDecision(volume);
        }
        cluster.start(Home.OPERATOR);

        volume.awaitHealthyWithout(old);
        assertThat(kills)
                .as("kills: after the record, the store's ID and the swap")
                .isGreaterThanOrEqualTo(2);
        assertThat(api().listOfVolume(Kind.REPLICA, volume.name())).hasSize(4);
        assertThat(volume.replica(volume.get().text("/status/retired/0/replacement"))
                        .node())
                .isEqualTo(spare.name());
        assertEachReplicaServes(volume, writer);
    }

    @Test
    void aWipedDiskIsReplacedAtOnce() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);
        Replica wiped = volume.primary();

        cluster.wipe(wiped.node());
        cluster.start(wiped.node());

        volume.awaitHealthyWithout(wiped);
        assertThat(retiredOf(volume)).containsExactly(wiped.name());
        writer.awaitProgress();
        assertEachReplicaServes(volume, writer);
    }

    @Test
    void deletingAllReplicasWithOneCommandLosesNothing() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);
        List<Replica> deleted = volume.voters();

        cluster.kubectl("delete", "replicas.keelson.io", "--all", "--timeout=2m");

        volume.awaitHealthy();
        assertThat(volume.voters()).doesNotContainAnyElementsOf(deleted);
        writer.awaitProgress();
        assertEachReplicaServes(volume, writer);
    }

    @Test
    @Tag("long")
    void aNodeThatStaysAwayIsReplacedAndItsReplicaNeverReturns() {
        restartOperator("--replace-after", "1s");
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        Replica away = volume.followers().getFirst();

        agentOf(away).kill();
        volume.awaitHealthyWithout(away);
        restartOperator();
        cluster.start(away.node());

        api().await(Kind.STORAGE_NODE, away.node(), "ready", node -> node.is("Ready"));
        awaitReplica(away, "Retired");
        assertEachReplicaServes(volume, writer);
        assertThat(volume.voters()).doesNotContain(away);
        assertThat(storeOf(away)).exists();
    }

    private static void killOperatorAfterItsNextDecision(Volume volume) {
        long revision = volume.get().number("/status/authority/revision");
        cluster.start(Home.OPERATOR);
        // No pause between the reads: the step after this one may follow within milliseconds.
        while (volume.get().number("/status/authority/revision") == revision) {
            cluster.daemon(Home.OPERATOR).requireRunning();
        }
        cluster.daemon(Home.OPERATOR).kill();
    }

    private static void restartOperator(Object... options) {
        Daemon operator = cluster.daemon(Home.OPERATOR);
        operator.kill();
        operator.start(cluster.operatorCommand().with(options));
    }
}
