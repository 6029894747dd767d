package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Lineage;
import io.keelson.authority.PeerState;
import io.keelson.authority.Reason;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.plan.Plan.ConditionType;
import io.keelson.authority.plan.Plan.Phase;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class SalvageTest {
    private final Scene scene = Scene.healthy(5, 3);

    private void orderSalvage(String node, long epoch) {
        scene.salvage = new SalvageOrder(scene.on(node).replica(), epoch);
    }

    @Test
    void withoutAQuorumOnlyAnOrderRevivesTheVolumeAndOnlyOnce() {
        scene.lose("n2", "n3");
        scene.restart("n1");
        assertThat(scene.run(Duration.ofDays(1)).phase()).isEqualTo(Phase.UNAVAILABLE);
        assertThat(scene.notice(ConditionType.READY).message()).contains(" on n2", " on n3");
        Authority stuck = scene.authority;

        orderSalvage("n1", stuck.epoch());
        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
        assertThat(scene.voterNodes()).containsExactly("n1", "n4", "n5");
        assertThat(scene.authority.minReplicas()).isEqualTo(2);
        assertThat(scene.authority.attachment().id())
                .isNotEqualTo(stuck.attachment().id());

        scene.kill("n4", "n5");
        assertThat(scene.settle().phase()).isEqualTo(Phase.UNAVAILABLE);
        assertThat(scene.authority.retired()).extracting(Retirement::reason).containsExactly("Salvage", "Salvage");
    }

    @Test
    void aLoneFollowerCanBeSalvagedAlthoughTheDeadPrimaryStillSaysItServes() {
        scene.lose("n1", "n2");
        assertThat(scene.settle().phase()).isEqualTo(Phase.UNAVAILABLE);
        assertThat(scene.notice(ConditionType.READY).message()).contains(" on n1", " on n2");

        orderSalvage("n3", scene.authority.epoch());

        assertThat(scene.settle().phase()).isEqualTo(Phase.HEALTHY);
    }

    @Test
    void anOrderThatWasRefusedDoesNotLieInWait() {
        for (long epoch : List.of(1L, 2L)) {
            var volume = Scene.healthy(5, 3);
            volume.salvage = new SalvageOrder(volume.on("n1").replica(), epoch);
            volume.settle();
            assertThat(volume.notice(ConditionType.ACCEPTED).reason()).isEqualTo(Reason.SALVAGE_REFUSED);

            volume.kill("n2", "n3");
            volume.settle();
            volume.restart("n1");
            assertThat(volume.settle().authority().retired()).isEmpty();
        }
    }

    @Test
    void anIncompleteStoreCannotBeSalvaged() {
        scene.store("n3").progress = PeerState.REBUILDING;
        scene.lose("n1", "n2");
        orderSalvage("n3", scene.authority.epoch());

        assertThat(scene.settle().authority().retired()).isEmpty();
        assertThat(scene.notice(ConditionType.ACCEPTED).reason()).isEqualTo(Reason.SALVAGE_REFUSED);
    }

    @Test
    void anAuthorityThatWentBackInTimeIsFrozenUntilAPersonSalvages() {
        List<Consumer<Scene.Store>> signs = List.of(store -> store.promised = 9, store -> store.laterRevision = 90);
        for (Consumer<Scene.Store> sign : signs) {
            var volume = Scene.healthy(5, 3);
            Authority restored = volume.authority;
            sign.accept(volume.store("n2"));
            volume.attachTo = null;
            volume.deleting = true;

            assertThat(volume.settle().authority()).isEqualTo(restored);
            assertThat(volume.plan.destroy()).isEmpty();
            assertThat(volume.notice(ConditionType.READY).reason()).isEqualTo(Reason.AUTHORITY_BEHIND);

            for (String node : volume.nodes.keySet()) {
                volume.heldVolumes.put(
                        node,
                        new HeldVolumeReport(node, restored.volumeId(), HeldVolumeReport.INCOMPLETE, null, List.of()));
            }
            volume.deleting = false;
            volume.salvage = new SalvageOrder(volume.on("n2").replica(), restored.epoch());
            assertThat(volume.settle().phase()).isEqualTo(Phase.HEALTHY);
            assertThat(volume.authority.voters()).contains(volume.salvage.replica());
        }
    }

    @Test
    void storesWithoutAnAuthorityAreNotOverwrittenByANewVolume() {
        scene.authority = null;

        assertThat(scene.settle().authority()).isNull();
        assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.AUTHORITY_BEHIND);
    }

    @Test
    void anAuthorityOfANewerFormatIsLeftAlone() {
        Authority known = scene.authority;
        var newer = new Authority(
                Authority.FORMAT + 1,
                known.clusterId(),
                known.volumeId(),
                known.volumeName(),
                known.revision(),
                known.spec(),
                known.epoch(),
                known.primary(),
                known.members(),
                known.voters(),
                known.membershipVersion(),
                known.minReplicas(),
                known.attachment(),
                known.retired(),
                known.protocolVersion(),
                known.memory(),
                Lineage.NONE);
        scene.authority = newer;
        scene.attachTo = "n2";

        assertThat(scene.plan().authority()).isEqualTo(newer);
        assertThat(scene.notice(ConditionType.READY).reason()).isEqualTo(Reason.NEWER_FORMAT);
    }
}
