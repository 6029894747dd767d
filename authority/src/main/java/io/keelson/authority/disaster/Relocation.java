package io.keelson.authority.disaster;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.election.MovedDisks;
import io.keelson.authority.plan.VolumeRequest.Recovery;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Step;
import io.keelson.authority.step.VolumeState;
import java.util.List;
import java.util.Optional;

/// Puts the replicas of a recovered volume on the nodes that have their stores now. Nodes may have new names, and
/// disks new nodes. A person has asked for that, so the caution of [MovedDisks] does not apply.
public final class Relocation {
    private Relocation() {}

    static boolean applies(VolumeState volume) {
        Recovery order = volume.request().recovery();
        return order != null && order.volumeId().equals(volume.observed().volumeId());
    }

    /// Restates a store's authority in the names of this cluster.
    static Authority translate(Authority observed, Authority held, List<HeldVolumeReport> reports) {
        return held.renamed(
                observed.volumeName(),
                member -> observed.member(member.replica())
                        .map(Member::node)
                        .or(() -> holder(member, reports))
                        .orElse(member.node()));
    }

    /// Takes in a store whose node joined after the others had gone on. Once a store has reported in this cluster,
    /// one that turns up elsewhere may be an old copy of it.
    public static Decision follow(VolumeState volume) {
        return applies(volume) && volume.epoch() > 0
                ? Step.forEach(volume, volume.members(), Relocation::follow)
                : Decision.none();
    }

    private static Decision follow(VolumeState volume, Member member) {
        boolean atHome =
                volume.report(member).isPresent() || volume.disk(member).isPresent();
        return holder(member, volume.observation().nodeReports().heldVolumes())
                .filter(node -> !atHome
                        && !node.equals(member.node())
                        && volume.disk(member.on(node)).isPresent())
                .map(node -> MovedDisks.move(volume, member, node))
                .orElseGet(Decision::none);
    }

    private static Optional<String> holder(Member member, List<HeldVolumeReport> reports) {
        List<String> nodes = SurvivingStores.nodesOf(member.replica(), reports);
        return nodes.size() == 1 ? Optional.of(nodes.getFirst()) : Optional.empty();
    }
}
