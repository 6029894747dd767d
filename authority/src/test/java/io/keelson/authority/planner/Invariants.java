package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Retirement;
import java.util.List;

/// What must hold of every write of an authority, in every test.
final class Invariants {
    private Invariants() {}

    static void checkStep(Authority before, Authority after, List<Authority> history) {
        List<String> members = after.members().stream().map(Member::replica).toList();
        assertThat(members).doesNotHaveDuplicates().containsAll(after.voters());
        assertThat(after.retired()).noneMatch(retirement -> members.contains(retirement.replica()));
        List<Member> voters = after.voters().stream()
                .map(voter -> after.member(voter).orElseThrow())
                .toList();
        boolean onlyReplicaMoves =
                voters.size() == 2 && voters.stream().anyMatch(voter -> voter.leaving() && voter.replacement() == null);
        if (!onlyReplicaMoves) {
            // A replica may follow its disk to the node of one that is lost, and that may return (A10).
            assertThat(voters)
                    .filteredOn(voter -> !hasMoved(voter, history))
                    .extracting(Member::node)
                    .as("voters' nodes")
                    .doesNotHaveDuplicates();
        }
        assertThat(voters).as("A6").allMatch(voter -> voter.storeId() != null);
        assertThat(voters)
                .as("P2")
                .noneMatch(voter -> after.successor(voter.replica())
                        .filter(after.voters()::contains)
                        .isPresent());
        if (after.primary() != null) {
            assertThat(after.voters()).contains(after.primary().replica());
        }
        if (before != null) {
            checkEpoch(before, after);
            checkMembers(before, after);
        }
    }

    private static void checkEpoch(Authority before, Authority after) {
        assertThat(after.revision()).isGreaterThan(before.revision());
        assertThat(after.epoch()).isGreaterThanOrEqualTo(before.epoch());
        if (after.epoch() > before.epoch()) {
            assertThat(after.primary()).as("A2: fence first").isNull();
        } else if (before.primary() != null) {
            assertThat(after.primary()).as("A3").isEqualTo(before.primary());
            assertThat(after.attachment()).as("T1").isEqualTo(before.attachment());
        }
    }

    private static void checkMembers(Authority before, Authority after) {
        if (!after.voters().equals(before.voters())) {
            assertThat(after.membershipVersion()).as("A4").isGreaterThan(before.membershipVersion());
        }
        if (before.epoch() > 0 && after.minReplicas() > before.minReplicas()) {
            assertThat(after.membershipVersion()).isGreaterThan(before.membershipVersion());
            assertThat(after.voters()).hasSizeGreaterThanOrEqualTo(after.minReplicas());
        }
        for (Member old : before.members()) {
            Member next = after.member(old.replica()).orElse(null);
            if (next == null) {
                assertThat(after.retired()).extracting(Retirement::replica).contains(old.replica());
            } else if (old.storeId() != null) {
                assertThat(next.storeId()).as("A6").isEqualTo(old.storeId());
            }
        }
    }

    private static boolean hasMoved(Member member, List<Authority> history) {
        return history.stream()
                .flatMap(past -> past.member(member.replica()).stream())
                .anyMatch(past -> !past.node().equals(member.node()));
    }
}
