package io.keelson.e2e.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.cluster.Volume.Replica;
import io.keelson.devtools.nbd.NbdClient;
import io.keelson.devtools.nbd.Request;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.ClusterTest;
import io.keelson.e2e.support.Plugin;
import io.keelson.e2e.support.Plugin.Outcome;
import io.keelson.e2e.support.Rot;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class VerifyIT extends ClusterTest {
    private final byte[] content = new byte[4 * MEBIBYTE];

    @Test
    @Tag("long")
    void rotOnADetachedVolumeIsRepairedAndToldUntilNoGoodCopyIsLeft() throws IOException {
        Volume volume = filled(remoteVolume());
        Replica follower = volume.followers().getFirst();

        Rot.spoilBlock(follower, content, 7);
        Outcome repaired = plugin.attempt("verify", volume.name()).expect(0);
        assertThat(repaired.output()).contains("is verified: Repaired", "4Mi", "repaired: 1");
        assertThat(repaired.error()).contains("damage was found");

        Rot.spoilBlock(volume.primary(), content, 8);
        plugin.fail(Plugin.FAILED, "verify", volume.name(), "--strict");

        for (Replica replica : volume.voters()) {
            Rot.spoilBlock(replica, content, 9);
        }
        Resource lost = plugin.attempt("verify", volume.name(), "-o", "json")
                .expect(Plugin.FAILED)
                .json();
        assertThat(lost.text("/verified") + " " + lost.text("/result") + " " + lost.number("/lostBlocks"))
                .isEqualTo("false Damaged 1");
    }

    @Test
    @Tag("long")
    void severalAtOnceUnderLoadEachGetAnAnswer() {
        Volume volume = remoteVolume();
        CheckedWriter writer = writeTo(volume);

        var first = plugin.inBackground("verify", volume.name());
        var second = plugin.inBackground("verify", "KVOL/" + volume.name());
        String shown = plugin.onTerminal("", "verify", volume.name()).expect(0).output();

        assertThat(List.of(
                        first.join().expect(0).output(), second.join().expect(0).output(), shown))
                .allSatisfy(output -> assertThat(output).contains("is verified: Clean"));
        assertThat(first.join().error()).as("no bar without a terminal").doesNotContain("\r");
        writer.stop();
        writer.verify(volume.uri());
    }

    @Test
    @Tag("long")
    void oneReplicaIsEnoughIfOneWasAskedForAndFourAreNotIfFiveWere() throws IOException {
        Volume single = create("{size: 64Mi, replicas: 1, attachTo: node-1}");
        Volume wanting = create("{size: 64Mi, replicas: 5}");
        filled(single);
        plugin.run("verify", single.name());
        Rot.spoilBlock(single.primary(), content, 0);
        assertThat(plugin.attempt("verify", single.name()).expect(Plugin.FAILED).output())
                .contains("NOT verified: Damaged");

        wanting.await("serving with four", status -> status.number("/status/inSync") == 4);
        assertThat(plugin.attempt("verify", wanting.name())
                        .expect(Plugin.FAILED)
                        .output())
                .contains("Only 4 of 5 replicas");
    }

    /// The scrub puts what is still in memory on the disks, where the test then finds it.
    private Volume filled(Volume volume) throws IOException {
        new Random(1).nextBytes(content);
        try (var client = NbdClient.connect(volume.uri())) {
            client.call(Request.write(0, ByteBuffer.wrap(content)));
        }
        volume.change("{attachTo: null}");
        volume.awaitHealthy();
        assertThat(volume.verify().text("/result")).isEqualTo("Clean");
        return volume;
    }
}
