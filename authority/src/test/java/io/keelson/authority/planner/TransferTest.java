package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Reason;
import io.keelson.authority.Transfers;
import io.keelson.authority.Transfers.Export;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class TransferTest {
    private static void export(Scene scene, Export... exports) {
        scene.family.transfers = new Transfers(null, false, List.of(exports));
        scene.settle();
    }

    @Test
    void anExportHasOneHiddenSnapshotForAsLongAsItLasts() {
        Scene scene = Scene.healthy(4, 3);
        export(scene, new Export("out", null));
        scene.run(Duration.ofHours(1));

        assertThat(scene.family.held).containsOnlyKeys(1L);
        assertThat(Transfers.grantedTo("out", scene.authority.lineage())
                        .orElseThrow()
                        .hidden())
                .isTrue();
        assertThat(Transfers.grantedTo("other", scene.authority.lineage())).isEmpty();
        assertThat(scene.authority.lineage().grants().getFirst().nodes())
                .as("no node may read it")
                .isEmpty();

        export(scene);

        assertThat(scene.family.held).isEmpty();
        assertThat(scene.authority.lineage().grants()).isEmpty();
    }

    @Test
    void aDeletedSnapshotStaysUntilItsExportEnds() {
        Scene scene = Scene.healthy(4, 3);
        scene.family.wanted.add("monday");
        export(scene, new Export("out", "monday"));
        scene.family.deleted.add("monday");
        scene.settle();

        assertThat(Transfers.grantedTo("out", scene.authority.lineage())
                        .orElseThrow()
                        .name())
                .isEqualTo("monday");

        export(scene);

        assertThat(scene.family.held).isEmpty();
    }

    @Test
    void anImportedVolumeIsNotServedUntilItsPrimarySaysThatItIsFilled() {
        Scene scene = new Scene(4);
        scene.attachTo = "n4";
        scene.family.transfers = new Transfers("in", true, List.of());
        scene.settle();

        assertThat(scene.authority.primary()).isNotNull();
        assertThat(Transfers.fills("in", scene.authority.lineage())).isTrue();
        assertThat(Transfers.fills("other", scene.authority.lineage())).isFalse();

        scene.family.transfers = new Transfers("in", false, List.of());
        scene.run(Duration.ofHours(1));

        assertThat(scene.plan.phase()).isNotEqualTo(Phase.HEALTHY);
        assertThat(scene.authority.attachment()).isNull();
        assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.IMPORT_INTERRUPTED);

        scene.family.filled = true;
        scene.settle();

        assertThat(scene.plan.phase()).isEqualTo(Phase.HEALTHY);
        assertThat(Transfers.fills("in", scene.authority.lineage())).isFalse();
    }
}
