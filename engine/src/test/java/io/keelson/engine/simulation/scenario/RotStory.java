package io.keelson.engine.simulation.scenario;

import static io.keelson.engine.block.Blocks.BLOCK_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.engine.client.BlockDevice;
import io.keelson.engine.repair.RotFinding;
import io.keelson.engine.repair.ScrubProgress;
import io.keelson.engine.simulation.cluster.Machine;
import io.keelson.engine.simulation.cluster.Scrubs;
import io.keelson.engine.simulation.cluster.Watcher;
import io.keelson.engine.simulation.history.Request;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/// Damages the stores of a [Story], and looks into them.
final class RotStory implements Watcher {
    final List<RotFinding> findings = new ArrayList<>();

    private final Story story;

    RotStory(Story story) {
        this.story = story;
        story.cluster.watch(this);
    }

    @Override
    public void rotFound(RotFinding finding) {
        findings.add(finding);
    }

    /// Writes the first blocks, which in a new store lie at the addresses of their numbers, and lets them go cold.
    int[] writeCold(int count) {
        int[] values = IntStream.range(0, count).map(story::write).toArray();
        story.run(Story.WHILE);
        return values;
    }

    void inData(Machine machine, int block) {
        story.cluster.rot().blockRotted(machine.name());
        machine.disk().flipBit(file(machine, "/data"), block * BLOCK_BYTES + 100);
    }

    void inChecksum(Machine machine, int block) {
        story.cluster.rot().blockRotted(machine.name());
        machine.disk().flipBit(file(machine, "/checksums"), block * Integer.BYTES);
    }

    void inSector(Machine machine, int block) {
        story.cluster.rot().blockRotted(machine.name());
        machine.disk().breakSector(file(machine, "/data"), (long) block * BLOCK_BYTES);
    }

    void inFiles(Machine machine, String part, int offset) {
        story.cluster.rot().fileRotted(story.replicaOn(machine), part.contains("wal"));
        machine.disk().files("stores").stream()
                .filter(path -> path.contains(part))
                .forEach(path -> machine.disk().flipBit(path, offset));
    }

    /// Puts one block and its checksum in the place of another, as a misdirected write would.
    void forge(Machine machine, int from, int to) {
        story.cluster.rot().forged();
        for (var unit :
                Map.of("/data", BLOCK_BYTES, "/checksums", Integer.BYTES).entrySet()) {
            String path = file(machine, unit.getKey());
            int size = unit.getValue();
            machine.disk()
                    .overwrite(
                            path,
                            (long) to * size,
                            Arrays.copyOfRange(machine.disk().content(path), from * size, (from + 1) * size));
        }
    }

    ScrubProgress scrub() {
        return new Scrubs(story.cluster).run(ScrubProgress.START);
    }

    int count(RotFinding.Kind kind) {
        return findings.stream()
                .filter(finding -> finding.kind() == kind)
                .mapToInt(RotFinding::count)
                .sum();
    }

    void assertFails(Request request) {
        int before = story.failures.size();
        story.until("the failure of " + request, () -> story.failures.size() > before);
        assertThat(story.failures.getLast()).isEqualTo(BlockDevice.Failure.DAMAGED);
        assertThat(request.answered()).isFalse();
    }

    private static String file(Machine machine, String suffix) {
        return machine.disk().files("stores").stream()
                .filter(path -> path.endsWith(suffix))
                .findFirst()
                .orElseThrow();
    }
}
