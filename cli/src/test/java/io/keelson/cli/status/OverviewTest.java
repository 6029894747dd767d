package io.keelson.cli.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.cli.Samples;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OverviewTest {
    @Test
    void storesWithoutAVolumeAreCounted() {
        List<StorageNode> nodes = List.of(
                Samples.node("node-a", 2, "heldVolumes: [{volumeId: v}, {volumeId: lost}]"),
                Samples.node("node-b", 2, "heldVolumes: [{volumeId: lost}]"));

        var overview =
                Overview.of(List.of(Samples.volume("demo", 3, "phase: Healthy")), Optional.of(nodes), List.of(), null);

        assertThat(overview.summary()).contains("Lost volumes on the nodes: 1;");
    }

    @Test
    void theWorstComeFirstAndATerminalIsSparedMostOfTheRest() {
        var volumes = new ArrayList<Volume>();
        IntStream.range(0, 30).forEach(index -> volumes.add(Samples.volume("fine-" + index, 3, "phase: Healthy")));
        volumes.add(Samples.volume("thin", 3, "phase: Degraded, inSync: 2"));
        volumes.add(Samples.volume("thinner", 3, "phase: Degraded, inSync: 1"));
        volumes.add(Samples.volume("rotten", 3, "phase: Healthy, scrub: {last: {result: Damaged, lostBlocks: 1}}"));
        volumes.add(Samples.volume("stopped", 3, "phase: Unavailable"));

        var overview = Overview.of(volumes, Optional.empty(), List.of(), null);

        assertThat(overview.text(true, false))
                .startsWith("Volumes: 1 unavailable, 1 damaged, 2 degraded, 30 healthy.")
                .containsSubsequence("stopped ", "rotten ", "thinner ", "thin ", "fine-0 ", "And 10 more");
        assertThat(overview.text(false, false).lines().filter(line -> line.startsWith("fine-")))
                .hasSize(30);
    }
}
