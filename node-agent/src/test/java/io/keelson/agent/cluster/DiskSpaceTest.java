package io.keelson.agent.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.agent.disks.DiskReport;
import io.keelson.agent.disks.KnownDisk;
import io.keelson.crds.Condition;
import io.keelson.crds.StorageNode;
import io.keelson.engine.store.NodeDisk;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiskSpaceTest {
    private final DiskSpace space = new DiskSpace();

    @Test
    void freeSpaceIsPublishedOnlyWhenItHasMoved() {
        measure(DiskReport.State.READY, 500, 0);

        assertThat(measure(DiskReport.State.READY, 490, 0).freeBytes()).isEqualTo(500);
        assertThat(measure(DiskReport.State.READY, 489, 0).freeBytes()).isEqualTo(489);
    }

    @Test
    void usedSpaceIsExactOnceItRests() {
        measure(DiskReport.State.READY, 500, 100);

        assertThat(measure(DiskReport.State.READY, 500, 101).usedBytes()).isEqualTo(100);
        assertThat(measure(DiskReport.State.READY, 500, 101).usedBytes()).isEqualTo(101);
    }

    @Test
    void aDiskWarnsWhileItStillTakesReplicasAndTakesNoneOnceItIsFullOrMissing() {
        assertThat(measure(DiskReport.State.READY, 360, 0).roomBytes()).isEqualTo(200);
        assertThat(reasons()).containsExactly("Usable", "Room");
        assertThat(measure(DiskReport.State.READY, 340, 0).roomBytes()).isEqualTo(180);
        assertThat(reasons()).containsExactly("Usable", "DiskLow");
        assertThat(measure(DiskReport.State.FULL, 170, 0).roomBytes()).isZero();
        assertThat(reasons()).containsExactly("Usable", "DiskFull");
        assertThat(measure(DiskReport.State.MISSING, 900, 0).roomBytes()).isZero();
        assertThat(reasons()).containsExactly("DiskMissing", "Room");
    }

    private List<String> reasons() {
        return space.conditions(Instant.EPOCH).stream().map(Condition::reason).toList();
    }

    private StorageNode.Disk measure(DiskReport.State state, long freeBytes, long usedBytes) {
        var figures = new DiskReport.Space(null, 1000, freeBytes, 160, usedBytes, NodeDisk.Usage.NONE);
        space.update(
                List.of(new DiskReport("/data", List.of(), new KnownDisk("/data", "id", "/"), state, "", figures)));
        return space.disks().getFirst();
    }
}
