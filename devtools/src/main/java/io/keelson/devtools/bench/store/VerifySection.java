package io.keelson.devtools.bench.store;

import io.keelson.devtools.bench.measure.Fio;
import io.keelson.devtools.bench.measure.Report;
import io.keelson.devtools.bench.measure.Scatter;
import io.keelson.devtools.bench.systems.BenchCluster;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Failure;
import java.util.List;

/// A scrub of a volume whose many snapshots share nearly all of their blocks.
public record VerifySection(BenchCluster keelson, Fio fio, Report report) {
    private static final long DATA_BYTES = 128L << 20;
    private static final int SNAPSHOTS = 256;
    private static final int CHANGED_BLOCKS = 16;

    public void measure() {
        Volume volume = keelson.filledVolume(fio.over(DATA_BYTES));
        for (int count = 0; count < SNAPSHOTS; count++) {
            volume.snapshot(volume.name() + "-" + count);
            Scatter.write(volume.uri(), Scatter.randomBlocks(count, DATA_BYTES, CHANGED_BLOCKS));
        }
        long startNanos = System.nanoTime();
        Resource outcome = volume.verify();
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        if (!outcome.text("/result").equals("Clean")) {
            throw new Failure("The scrub did not find the volume clean: " + outcome);
        }
        double distinctBytes = DATA_BYTES + (long) SNAPSHOTS * CHANGED_BLOCKS * Fio.BLOCK_BYTES;
        report.addAtMost(
                "verify with 256 snapshots: bytes compared, over those of distinct blocks",
                List.of(outcome.number("/checkedBytes") / distinctBytes),
                "in " + Report.number(seconds) + " s",
                1);
        volume.deleteSnapshots();
        volume.delete();
    }
}
