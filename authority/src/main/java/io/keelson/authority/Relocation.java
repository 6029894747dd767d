package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.VolumeRequest.Recovery;
import java.util.List;
import java.util.Optional;

/// Puts the replicas of a recovered volume on the nodes that have their stores now. Nodes may have new names, and
/// disks new nodes. A person has asked for that, so the caution of [MovedDisks] does not apply.
final class Relocation {
    private Relocation() {}

    static boolean applies(Pass pass) {
        Recovery order = pass.request.recovery();
        return order != null && order.volumeId().equals(pass.observed.volumeId());
    }

    /// Restates a store's authority in the names of this cluster.
    static Authority translate(Pass pass, Authority authority, List<HeldVolumeReport> testimonies) {
        var held = new Draft(authority, 0);
        if (!held.volumeName.equals(pass.observed.volumeName())) {
            held.volumeName = pass.observed.volumeName();
            held.attachment = null; // Its URI has the old name.
        }
        held.members.replaceAll(member -> on(
                member,
                pass.observed
                        .member(member.replica())
                        .map(Member::node)
                        .or(() -> holder(member, testimonies))
                        .orElse(member.node())));
        Primary primary = held.primary;
        if (primary != null) {
            held.member(primary.replica())
                    .ifPresent(member ->
                            held.primary = new Primary(primary.replica(), member.node(), primary.incarnation()));
        }
        return held.restated();
    }

    /// Takes in a store whose node joined after the others had gone on. Once a store has reported in this cluster,
    /// one that turns up elsewhere may be an old copy of it.
    static void follow(Pass pass) {
        if (!applies(pass) || pass.draft.epoch == 0) {
            return;
        }
        for (Member member : List.copyOf(pass.draft.members)) {
            boolean atHome =
                    pass.report(member).isPresent() || pass.disk(member).isPresent();
            holder(member, pass.observation.nodeReports().testimonies())
                    .filter(node -> !atHome && !node.equals(member.node()))
                    .filter(node -> pass.node(node)
                            .flatMap(facts -> facts.disk(member.disk()))
                            .isPresent())
                    .ifPresent(node -> move(pass, member, node));
        }
    }

    static void move(Pass pass, Member member, String node) {
        List<Member> members = pass.draft.members;
        members.set(members.indexOf(member), on(member, node));
        pass.forgetReport(member);
        Elections.begin(pass, Reason.NEW_EPOCH.because("the store of " + Words.replica(member) + " is now on " + node));
    }

    private static Optional<String> holder(Member member, List<HeldVolumeReport> testimonies) {
        List<String> nodes = testimonies.stream()
                .filter(testimony -> testimony.replicas().contains(member.replica()))
                .map(HeldVolumeReport::node)
                .toList();
        return nodes.size() == 1 ? Optional.of(nodes.getFirst()) : Optional.empty();
    }

    private static Member on(Member member, String node) {
        return new Member(
                member.replica(), node, member.disk(), member.storeId(), member.leaving(), member.replacement());
    }
}
