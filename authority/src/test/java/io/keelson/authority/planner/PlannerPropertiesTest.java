package io.keelson.authority.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.PeerState;
import io.keelson.authority.Position;
import io.keelson.authority.StoreState;
import io.keelson.authority.VoterChange;
import io.keelson.authority.plan.Observation;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class PlannerPropertiesTest {
    /// A majority holds a commit; each voter is then dead, lost, or merely torn. Whoever is named holds the commit.
    @Property(seed = "1", tries = 400)
    void whoeverIsNamedHoldsEveryCommit(@ForAll @IntRange(min = 1, max = 6) int voters, @ForAll long seed) {
        var random = new Random(seed);
        var scene = Scene.healthy(voters, voters);
        var commit = new Position(1, 50);
        List<String> nodes = new ArrayList<>(scene.memberNodes());
        Collections.shuffle(nodes, random);
        for (String node : nodes) {
            Scene.Store store = scene.store(node);
            boolean holds = nodes.indexOf(node) < voters / 2 + 1;
            store.position = new Position(holds ? 1 : random.nextInt(2), (holds ? 50 : 0) + random.nextInt(50));
            store.torn = random.nextInt(3) == 0;
            store.state = random.nextInt(5) == 0 ? StoreState.LOST : StoreState.READY;
            if (random.nextInt(4) == 0) {
                scene.kill(node);
            }
        }
        scene.attachTo = nodes.getLast().equals("n1") ? null : nodes.getLast();

        scene.plan();
        scene.answer();
        scene.pass(Duration.ofSeconds(1));
        scene.plan();

        long sound = nodes.stream()
                .filter(node -> !scene.dead.contains(node) && !scene.store(node).torn)
                .filter(node -> scene.store(node).state == StoreState.READY)
                .count();
        if (scene.primaryNode() == null) {
            assertThat(2 * sound).as("half of the voters are enough").isLessThan(voters);
        } else {
            assertThat(scene.store(scene.primaryNode()).position).isGreaterThanOrEqualTo(commit);
        }
    }

    @Property(seed = "2", tries = 300)
    void aProposalDropsVotersOnlyAsFarAsA5Allows(@ForAll @IntRange(min = 1, max = 6) int voters, @ForAll long seed) {
        var random = new Random(seed);
        var scene = Scene.healthy(voters, voters);
        scene.minReplicas = 1 + random.nextInt(voters);
        Authority authority = scene.settle().authority();
        String primary = authority.primary().replica();
        Map<String, PeerState> peers = new TreeMap<>();
        List<PeerState> states = List.of(PeerState.values());
        authority.voters().forEach(voter -> peers.put(voter, states.get(Math.max(0, random.nextInt(-2, 4)))));
        peers.put(primary, PeerState.IN_SYNC);
        Set<String> absent = peers.keySet().stream()
                .filter(voter -> peers.get(voter) == PeerState.UNREACHABLE && random.nextInt(4) > 0)
                .collect(Collectors.toSet());

        List<String> next = VoterChange.next(authority, primary, peers, absent).orElse(authority.voters());

        assertThat(next).contains(primary);
        assertThat(authority.voters())
                .filteredOn(voter -> !next.contains(voter))
                .allMatch(voter -> absent.contains(voter) || peers.get(voter) == PeerState.REBUILDING);
        if (!peers.containsValue(PeerState.REBUILDING)) {
            assertThat(next).hasSizeGreaterThanOrEqualTo(authority.minReplicas());
            if (2 * Collections.frequency(peers.values(), PeerState.UNREACHABLE) < voters) {
                assertThat(next).isEqualTo(authority.voters());
            }
        }
    }

    /// [Invariants] checks every write on the way.
    @Property(seed = "3", tries = 300)
    void anyRunOfFaultsAndRequestsEndsHealthyAndAtRest(@ForAll long seed) {
        var random = new Random(seed);
        var scene = Scene.healthy(7, 1 + random.nextInt(4));
        for (int step = 0; step < 60; step++) {
            disturb(scene, random);
            assertThat(VolumePlanner.plan(scene.observe())).isEqualTo(VolumePlanner.plan(reversed(scene.observe())));
            scene.plan();
            if (random.nextBoolean()) {
                scene.answer();
            }
        }
        List.copyOf(scene.dead).forEach(scene::restart);
        scene.authority.members().forEach(member -> scene.store(member).cutOff = false);
        scene.authority.members().forEach(member -> scene.store(member).progress = PeerState.IN_SYNC);
        scene.newStoreProgress = PeerState.IN_SYNC;

        Plan plan = scene.run(Duration.ofHours(1));

        assertThat(plan.phase()).as("%s", plan).isEqualTo(Phase.HEALTHY);
        assertThat(plan.authority().members()).hasSize(scene.replicas).noneMatch(Member::leaving);
        assertThat(plan.lookAgainIn()).isNull();
        assertNoIdentityReturnedOrWasReplacedTwice(scene.history);
    }

    private static void disturb(Scene scene, Random random) {
        String node = "n" + (1 + random.nextInt(scene.nodes.size()));
        List<Member> members = scene.authority.members();
        Member member = members.get(random.nextInt(members.size()));
        boolean follower = !member.node().equals(scene.primaryNode());
        switch (random.nextInt(16)) {
            case 0 -> scene.kill(node);
            case 1 -> scene.lose(node);
            case 2, 3, 4, 5 -> scene.restart(node);
            case 6 -> scene.attachTo = random.nextBoolean() ? node : null;
            case 7 -> scene.replicas = 1 + random.nextInt(4);
            case 8 -> scene.requests.put(member.replica(), ReplicaRequest.REPLACE);
            case 9 -> scene.requests.put(member.replica(), ReplicaRequest.DELETE);
            case 10 -> scene.promoted = member.replica();
            case 11 -> scene.store(member).cutOff = random.nextBoolean();
            case 12 -> scene.store(member).progress = follower ? PeerState.REBUILDING : PeerState.IN_SYNC;
            case 13 -> scene.newStoreProgress = random.nextBoolean() ? PeerState.REBUILDING : PeerState.IN_SYNC;
            default -> scene.pass(Duration.ofMillis(1L << random.nextInt(21)));
        }
    }

    private static Observation reversed(Observation seen) {
        return new Observation(
                seen.clusterId(),
                seen.volumeName(),
                seen.authority(),
                seen.request(),
                seen.replicas().reversed(),
                seen.attachments(),
                seen.nodes().reversed(),
                seen.nodeReports(),
                seen.now(),
                seen.sightings(),
                seen.random(),
                seen.settings());
    }

    private static void assertNoIdentityReturnedOrWasReplacedTwice(List<Authority> history) {
        Set<String> retired = new HashSet<>();
        Map<String, String> replacements = new HashMap<>();
        for (Authority authority : history) {
            authority.retired().forEach(retirement -> retired.add(retirement.replica()));
            assertThat(authority.members()).noneMatch(member -> retired.contains(member.replica()));
            for (Member member : authority.members()) {
                if (member.replacement() != null) {
                    assertThat(replacements.computeIfAbsent(member.replica(), _ -> member.replacement()))
                            .isEqualTo(member.replacement());
                }
            }
        }
    }
}
