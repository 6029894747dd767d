package io.keelson.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.bench.RecoveryCost;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Daemon;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// A replica that was away comes back by itself, at a cost near what changed.
class RecoveryIT extends ClusterTest {
    private static final long BEYOND_THE_RETAINED_LOG = 1536L * MEBIBYTE;

    @Test
    void aShortGapIsACatchUp() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        Replica follower = volume.followers().getFirst();

        agentOf(follower).kill();
        writer.flood(8 * MEBIBYTE);
        cluster.start(follower.node());

        volume.awaitSession(
                follower,
                "completed over the gap",
                session -> session.phase().equals("Completed") && session.number("/status/bytesSent") >= 8 * MEBIBYTE);
        volume.awaitHealthy();
        writer.awaitProgress();
        assertThat(volume.sessions(follower))
                .allMatch(session -> session.text("/spec/kind").equals("Catchup"));
        assertEachReplicaServes(volume, writer);
    }

    @Test
    void aLongGapIsADelta() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        Replica follower = volume.followers().getFirst();

        agentOf(follower).kill();
        writer.flood(BEYOND_THE_RETAINED_LOG);
        cluster.start(follower.node());

        assertThat(volume.awaitCompleted(follower, "Rebuild").text("/spec/baseKind"))
                .isEqualTo("Delta");
        volume.awaitHealthy();
        writer.awaitProgress();
        assertThat(volume.voters()).contains(follower);
        assertEachReplicaServes(volume, writer);
    }

    @Test
    void aNewReplicaIsAFullCopy() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);

        String spare = volume.spareNode();
        volume.change("{replicas: 4}");
        volume.awaitHealthy();

        Replica added = volume.voters().stream()
                .filter(voter -> voter.node().equals(spare))
                .findFirst()
                .orElseThrow();
        Resource session = volume.awaitCompleted(added, "Rebuild");
        assertThat(session.text("/spec/baseKind")).isEqualTo("FullCopy");
        assertThat(session.number("/status/achievedLsn")).isGreaterThanOrEqualTo(session.number("/spec/targetLsn"));
        writer.awaitProgress();
        assertEachReplicaServes(volume, writer);
    }

    @Test
    @Tag("long")
    void aDeltaSendsLittleMoreThanWhatChanged() {
        assertThat(largeVolume().deltaOverChanged()).isBetween(1.0, RecoveryCost.DELTA_LIMIT);
    }

    @Test
    @Tag("long")
    void aKilledRebuildResumes() {
        assertThat(largeVolume().resentOverDone()).isLessThanOrEqualTo(RecoveryCost.RESENT_LIMIT);
    }

    @Test
    @Tag("long")
    void deletingARunningSessionCancelsItAndThePrimaryDecidesAgain() {
        Volume volume = largeVolume().volume();
        Replica old = volume.followers().getFirst();
        Replica learner = volume.replace(old, volume.name() + "-new");
        Resource cancelled = volume.awaitSession(learner, "begun", _ -> true);

        api().delete(Kind.SESSION, cancelled.name());

        assertThat(volume.awaitCompleted(learner, "Rebuild").name()).isNotEqualTo(cancelled.name());
        volume.awaitHealthyWithout(old);
    }

    /// A7: with the other follower frozen, a write is acknowledged only once the restarted one has caught up.
    @Test
    void withoutTheControlPlaneWritesGoOnAndAFollowerCatchesUp() {
        Volume volume = localVolume();
        CheckedWriter writer = writeTo(volume);
        List<Replica> voters = volume.voters();
        List<Replica> followers = volume.followers();
        long epoch = volume.epoch();
        Daemon.killTogether(cluster.daemons(List.of(Home.OPERATOR, Home.API_SERVER)));
        writer.awaitProgress();

        agentOf(followers.getFirst()).kill();
        writer.awaitProgress();
        cluster.startAndAwait(followers.getFirst().node());
        agentOf(followers.getLast()).freeze();
        writer.awaitProgress();
        agentOf(followers.getLast()).thaw();
        cluster.start(Home.API_SERVER);

        assertThat(volume.epoch()).isEqualTo(epoch);
        cluster.start(Home.OPERATOR);
        volume.awaitCompleted(followers.getFirst(), "Catchup");
        assertEachReplicaServes(volume, writer);
        assertThat(volume.voters()).containsExactlyInAnyOrderElementsOf(voters);
        assertThat(retiredOf(volume)).isEmpty();
    }

    private static RecoveryCost largeVolume() {
        var cost = new RecoveryCost(cluster, Volume.attachedLocally(api(), newName(), RecoveryCost.VOLUME_BYTES));
        cost.fill();
        return cost;
    }
}
