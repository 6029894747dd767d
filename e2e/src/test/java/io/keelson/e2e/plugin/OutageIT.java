package io.keelson.e2e.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.PeerRelay;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import io.keelson.e2e.support.Plugin;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/// What the verbs say and do while processes are down.
class OutageIT extends ClusterTest {
    @Test
    @Tag("long")
    void aVolumeThatLosesOneNodeAndThenAnotherIsExplainedAndSalvaged() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);
        writer.stop();
        Replica survivor = volume.followers().getFirst();
        List<Replica> gone = List.of(volume.followers().getLast(), volume.primary());
        // A scrub shows that the survivor holds every write, so that the salvage may lose none.
        assertThat(volume.verify().text("/result")).isEqualTo("Clean");
        assertThat(plugin.fail(Plugin.REFUSED, "salvage", volume.name(), "--yes"))
                .contains("it can serve");

        agentOf(gone.getFirst()).freeze();
        var doctor = plugin.inBackground("doctor");
        awaitReplica(gone.getFirst(), "Unreachable");
        var verify = plugin.inBackground("verify", volume.name());
        assertThat(plugin.fail(Plugin.REFUSED, "promote", gone.getFirst().name()))
                .contains("not in sync");
        assertThat(plugin.run("status", volume.name()))
                .contains(
                        "Degraded",
                        gone.getFirst().name() + " on " + gone.getFirst().node() + ", to come back");
        assertThat(verify.join().expect(Plugin.FAILED).output())
                .contains("NOT verified: Incomplete", gone.getFirst().name());
        assertThat(doctor.join().expect(Plugin.FAILED).output())
                .contains("Problem: node/" + gone.getFirst().node() + ", agent", "Fix: Start the node");

        agentOf(gone.getLast()).freeze();
        volume.awaitPhase("Unavailable");
        var unconfirmed = plugin.inBackground("salvage", volume.name());
        var declined = CompletableFuture.supplyAsync(
                () -> plugin.onTerminal("n", "salvage", volume.name()), Thread::startVirtualThread);
        var ofTheDead = plugin.inBackground(
                "salvage", volume.name(), "--yes", "--from", gone.getLast().name());
        assertThat(unconfirmed.join().expect(Plugin.REFUSED).error()).contains("no terminal", "--yes");
        assertThat(unconfirmed.join().output())
                .containsPattern("Goes on from: +" + survivor.name())
                .contains("May be lost:", "its node is down");
        assertThat(declined.join().expect(Plugin.REFUSED).output()).contains("[y/N]", "Not confirmed");
        assertThat(ofTheDead.join().expect(Plugin.REFUSED).error()).contains("its node is down");
        assertThat(volume.get().has("/spec/salvage")).isFalse();
        assertThat(plugin.attempt("verify", volume.name()).expect(Plugin.FAILED).output())
                .contains("cannot serve");

        plugin.run("salvage", volume.name(), "--yes");

        assertThat(volume.primary()).isEqualTo(survivor);
        writer.verify(volume.uri());
        gone.forEach(replica -> agentOf(replica).thaw());
        volume.awaitHealthy();
    }

    @Test
    @Tag("long")
    void aSalvageIsConfirmedOnATerminalAndNeverGoesOnFromANodeThatHasJustDied() {
        Volume volume = create("{size: 64Mi, replicas: 3, minReplicas: 3, attachTo: node-1}");
        volume.awaitHealthy();
        Replica primary = volume.primary();
        List<Replica> followers = volume.followers();
        agentOf(followers.getFirst()).kill();
        awaitObstacle(volume, "Ready", "NoWriteQuorum");
        Resource plan = plugin.attempt("salvage", volume.name(), "--dry-run", "-o", "json")
                .expect(0)
                .json();
        assertThat(plan.text("/from")).isEqualTo(primary.name());
        assertThat(plan.text("/risk")).contains("No acknowledged write");

        agentOf(primary).kill();
        assertThat(plugin.onTerminal("y", "salvage", volume.name()).expect(0).output())
                .contains("salvaged from " + followers.getLast().name());

        Stream.of(primary, followers.getFirst()).forEach(replica -> cluster.start(replica.node()));
        volume.awaitHealthy();
    }

    @Test
    @Tag("long")
    void withoutAnOperatorVerifyStillAnswersAndTheOtherVerbsSaySo() {
        Volume volume = localVolume();
        Replica follower = volume.followers().getFirst();
        cluster.daemon(Home.OPERATOR).kill();

        var doctor = plugin.inBackground("doctor");
        plugin.run("verify", volume.name());
        assertThat(plugin.fail(Plugin.TIMED_OUT, "promote", follower.name(), "--timeout", "2s"))
                .contains("The request stands");
        assertThat(doctor.join().expect(Plugin.FAILED).output()).contains("No operator is running");
        plugin.shell("grep -m1 'operator was last heard' <(exec kubectl keelson status --watch) && kill $!")
                .expect(0);

        cluster.start(Home.OPERATOR);
        volume.await(
                "led by it", status -> status.text("/status/primary/replica").equals(follower.name()));
    }

    @Test
    @Tag("long")
    void doctorFindsAWrongAddressThatNoVolumeUsesAndALockThatIsHeld(@TempDir Path directory) {
        Daemon agent = cluster.daemon("node-4");
        agent.kill();
        // The relay's address, while there is no relay.
        Command right = cluster.agentCommand("node-4", cluster.home().port("node-4"));
        var words = new ArrayList<>(right.words());
        words.set(words.indexOf("--advertise") + 1, PeerRelay.ADDRESS);
        agent.start(new Command(words, right.environment()));
        api().await(
                        Kind.STORAGE_NODE,
                        "node-4",
                        "moved",
                        node -> node.text("/spec/address").equals(PeerRelay.ADDRESS));
        assertThat(plugin.attempt("doctor", "node-1").expect(Plugin.FAILED).output())
                .contains("It cannot reach node-4", "Allow TCP from this node to " + PeerRelay.ADDRESS);
        agent.kill();
        cluster.startAndAwaitReady("node-4");

        Volume volume = localVolume();
        Replica held = volume.followers().getFirst();
        agentOf(held).kill();
        var holder = new Daemon(directory);
        holder.start(Command.of("flock", "--no-fork", storeOf(held).resolve("lock"), "sleep", "600"));
        try {
            cluster.start(held.node());
            awaitReplica(held, "Failed");
            assertThat(plugin.attempt("doctor").expect(Plugin.FAILED).output())
                    .contains("node/" + held.node() + ", locks", "End the process that holds its lock");
        } finally {
            holder.kill();
        }
        agentOf(held).kill();
        cluster.start(held.node());
        volume.awaitHealthy();
    }
}
