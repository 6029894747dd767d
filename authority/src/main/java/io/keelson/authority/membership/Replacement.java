package io.keelson.authority.membership;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.StoreState;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.plan.VolumeRequest.ReplicaRequest;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Decision.Wait;
import io.keelson.authority.step.Step;
import io.keelson.authority.step.VolumeState;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;

/// Gives a replica its one replacement, on request or because it has failed for good (P2, P6).
///
/// This only records the pair. The old replica is retired once the primary has proposed it out.
public record Replacement(VolumeState volume, Member old) {
    /// Ample for an agent that still runs to register again, or to renew its Lease.
    private static final Duration DELETED_NODE_WAIT = Duration.ofSeconds(15);

    /// @param sinceMillis absent if it does not run
    private record Timeout(Optional<Long> sinceMillis, Duration length, Supplier<Decision> action) {}

    public static Decision decide(VolumeState volume) {
        // The worst go first, so that they get the spare nodes.
        List<Member> members = volume.staying().stream()
                .sorted(Comparator.comparing(volume::inSync))
                .toList();
        return Step.forEach(volume, members, (state, member) -> new Replacement(state, member).decide());
    }

    /// Notes since when each member has been without an open store, or without a known node.
    public static Decision trackTrouble(VolumeState volume) {
        var sinceMillis = new TreeMap<>(volume.memory().troubleSinceMillis());
        for (Member member : volume.members()) {
            StoreState state = volume.storeState(member);
            boolean expected = member.storeId() == null || volume.report(member).isPresent();
            boolean unopened = state == StoreState.FAILED || (state == StoreState.OPENING && expected);
            if (unopened || volume.node(member.node()).isEmpty()) {
                sinceMillis.putIfAbsent(member.replica(), volume.nowMillis());
            } else {
                sinceMillis.remove(member.replica());
            }
        }
        return volume.firstStores().then(() -> new Decision.SetTrouble(sinceMillis));
    }

    private Decision decide() {
        if (!volume.askedToGo(old)) {
            return ifFailed();
        }
        ReplicaRequest request = volume.requestFor(old.replica());
        Optional<Notice> refusal = Optional.ofNullable(request.newIdentity())
                .flatMap(name -> Identities.problem(volume, name, request.newIdentityTaken()))
                .map(problem -> Reason.INVALID_IDENTITY.because(cannot() + " under the new identity: " + problem
                        + ". Nothing was changed. Choose another identity, or leave it out."))
                .or(this::whyUnsafe);
        if (refusal.isPresent()) {
            return Decision.refuse(old, refusal.get()).and(ifFailed());
        }
        var placement = new Placement(volume, old, request.newNode());
        Optional<Placement.Site> site = placement.best();
        if (site.isPresent()) {
            return start(placement.learner(site.get(), request.newIdentity()), true, "that was requested");
        }
        Notice shortage = placement.shortage(cannot() + " yet");
        return Decision.unplaced(shortage).and(Decision.refuse(old, shortage)).and(ifFailed());
    }

    private Optional<Notice> whyUnsafe() {
        if (volume.isVoter(old) && good(old) && volume.votingMembers().stream().noneMatch(this::otherGoodCopy)) {
            return Optional.of(Reason.LAST_GOOD_COPY.because(cannot()
                    + ": it is the last good copy. Nothing was changed. "
                    + (volume.spec().replicas() == 1 ? "Raise spec.replicas: the" : "The")
                    + " request goes ahead once another replica is in sync."));
        }
        if (!volume.mayDismiss()) {
            return Optional.of(Reason.REPLACEMENT_HELD.because(
                    cannot() + " while the volume has no primary. The request goes ahead once it has one."));
        }
        return Optional.empty();
    }

    private boolean otherGoodCopy(Member voter) {
        boolean surplus = voter.leaving() && voter.replacement() == null;
        return !voter.equals(old) && !surplus && good(voter);
    }

    private boolean good(Member member) {
        return volume.alive(member.node())
                && (volume.leadership().isPresent() ? volume.inSync(member) : volume.isOpen(member));
    }

    private Decision ifFailed() {
        if (!volume.mayDismiss() || volume.isPrimary(old)) {
            return Decision.none();
        }
        if (volume.lost(old)) {
            boolean neverOpened = old.storeId() == null && volume.disk(old).isPresent();
            return neverOpened
                    ? unlessOnTrial("its store could not be made", this::replace)
                    : replace("its store is lost or damaged");
        }
        if (volume.primaryReaches(old)) {
            return volume.sharesNode(old) ? replace("another replica is on its node") : Decision.none();
        }
        Decision waits = Decision.none();
        for (Timeout timeout : timeouts()) {
            if (timeout.sinceMillis().isPresent()) {
                Wait wait = volume.watch(timeout.sinceMillis().get(), timeout.length());
                if (wait.over()) {
                    return waits.and(timeout.action().get());
                }
                waits = waits.and(wait);
            }
        }
        return waits;
    }

    private List<Timeout> timeouts() {
        Optional<NodeFacts> node = volume.node(old.node());
        Optional<Long> troubleSince =
                Optional.ofNullable(volume.memory().troubleSinceMillis().get(old.replica()));
        Optional<Long> goneSince =
                node.isEmpty() ? troubleSince : node.map(NodeFacts::goneSince).map(Instant::toEpochMilli);
        boolean deleted = node.isEmpty() || node.get().orders().deleted();
        Optional<Long> deletedSince = goneSince.filter(_ -> deleted);
        Optional<Long> openingSince = troubleSince.filter(_ -> volume.alive(old.node()) || old.storeId() == null);
        Duration nodeTimeout = volume.settings().nodeTimeout();
        Supplier<Decision> unopened = () -> unlessOnTrial("its store did not open in time", this::unlessMostNodesDown);
        return List.of(
                new Timeout(deletedSince, DELETED_NODE_WAIT, () -> unlessMostNodesDown("its node was deleted")),
                new Timeout(goneSince, nodeTimeout, () -> unlessMostNodesDown("its node has been gone for too long")),
                new Timeout(openingSince, volume.settings().openTimeout(), unopened));
    }

    private Decision unlessOnTrial(String cause, Function<String, Decision> next) {
        return volume.memory().onTrial().contains(old.replica())
                ? hold(cause, "it is itself an automatic replacement. Repair its node, or request its replacement.")
                : next.apply(cause);
    }

    /// An outage that wide is more likely the network's, and copying everything to the few nodes left would harm
    /// them.
    private Decision unlessMostNodesDown(String cause) {
        List<NodeFacts> nodes =
                volume.nodes().stream().filter(node -> !node.orders().deleted()).toList();
        long down = nodes.stream().filter(node -> !node.alive()).count();
        return 2 * down > nodes.size()
                ? hold(cause, "most nodes are down. Bring them back, or request its replacement.")
                : replace(cause);
    }

    private Decision hold(String cause, String why) {
        return Decision.unplaced(
                Reason.REPLACEMENT_HELD.because(old.describe() + " is not replaced although " + cause + ": " + why));
    }

    private Decision replace(String cause) {
        var placement = new Placement(volume, old, null);
        return placement
                .best()
                .map(site -> placement.learner(site, null))
                .map(added -> start(added, true, cause)
                        .and(new Decision.PutOnTrial(added.member().replica())))
                .orElseGet(() -> Decision.unplaced(placement.shortage(cannot() + " yet")));
    }

    /// @param paired false if the old replica leaves as surplus to the new one
    Decision start(Decision.AddMember added, boolean paired, String cause) {
        Member learner = added.member();
        String news = "Replacing " + old.describe() + " with " + learner.describe() + ": " + cause + ".";
        Decision leaves = new Decision.UpdateMember(old.leavingFor(paired ? learner.replica() : null));
        return Placement.announced(added).and(leaves).and(Decision.event(Reason.REPLACING, news));
    }

    private String cannot() {
        return "Cannot replace " + old.describe();
    }
}
