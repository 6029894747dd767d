package io.keelson.e2e.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import io.keelson.e2e.support.Plugin;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ReplicasIT extends ClusterTest {
    @Test
    void promoteAndReplaceUnderLoadDoEachThingOnce() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);
        Replica old = volume.followers().getFirst();
        String spare = volume.spareNode();

        assertThat(plugin.run("promote", old.name())).contains("is the primary of");
        assertThat(volume.primary()).isEqualTo(old);
        long epoch = volume.epoch();
        assertThat(plugin.run("promote", "krep/" + old.name())).contains("Nothing to do");
        assertThat(volume.epoch()).isEqualTo(epoch);

        var rival = plugin.inBackground("replace", old.name(), "--name", volume.name() + "-rival");
        String replacement = plugin.run("replace", old.name(), "--node", spare, "--wait");
        assertThat(rival.join().expect(0).output()).isEqualTo(replacement);
        assertThat(volume.voters()).contains(new Replica(replacement, spare)).doesNotContain(old);
        assertThat(plugin.fail(Plugin.REFUSED, "promote", old.name())).contains("it is retired");

        api().delete(Kind.REPLICA, old.name());
        api().awaitGone(Kind.REPLICA, old.name());
        assertThat(plugin.run("replace", old.name())).isEqualTo(replacement);
        assertThat(retiredOf(volume)).containsExactly(old.name());
        writer.stop();
        writer.verify(volume.uri());
    }

    @Test
    @Tag("long")
    void aPromotionThatHasLapsedIsMadeAgain() {
        Volume volume = remoteVolume();
        Replica chosen = volume.followers().getFirst();
        Replica other = volume.followers().getLast();
        plugin.run("promote", chosen.name(), "--wait=false");
        volume.await(
                "led by it", status -> status.text("/status/primary/replica").equals(chosen.name()));
        volume.attachTo(other.node());
        volume.await(
                "led by the other",
                status -> status.text("/status/primary/replica").equals(other.name()));

        plugin.run("promote", chosen.name());

        assertThat(volume.primary()).isEqualTo(chosen);
    }

    @Test
    @Tag("long")
    void aRefusedReplacementIsTakenBack() {
        Volume full = create("{size: 64Mi, replicas: 4}");
        Volume roomy = localVolume();
        full.awaitHealthy();
        Replica crowded = full.followers().getFirst();
        Replica free = roomy.followers().getFirst();

        var noNode = plugin.inBackground("replace", crowded.name());
        assertThat(plugin.fail(
                        Plugin.REFUSED,
                        "replace",
                        free.name(),
                        "--name",
                        roomy.primary().name()))
                .contains("Choose another identity", "taken back");
        assertThat(noNode.join().expect(Plugin.REFUSED).error()).contains("Cannot replace", "taken back");
        assertThat(plugin.fail(Plugin.REFUSED, "replace", free.name(), "--name", "No Name"))
                .contains("lower-case");
        assertThat(plugin.fail(Plugin.NOT_FOUND, "replace", free.name(), "--node", "node4"))
                .contains("Did you mean node-4");
        assertThat(plugin.fail(Plugin.NOT_FOUND, "replace", roomy.name())).contains("Did you mean", free.name());

        assertThat(api().list(Kind.REPLICA))
                .hasSize(7)
                .allSatisfy(replica -> assertThat(replica.text("/spec/replace")).isEqualTo("false"));
        assertThat(plugin.run("replace", free.name(), "--name", "second-try")).isEqualTo("second-try");
        roomy.awaitHealthyWithout(free);
    }
}
