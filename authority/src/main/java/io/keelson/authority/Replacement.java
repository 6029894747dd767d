package io.keelson.authority;

import io.keelson.authority.Authority.Member;
import io.keelson.authority.Plan.ConditionType;
import io.keelson.authority.VolumeRequest.ReplicaRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/// Gives a replica its one replacement, on request or because it is beyond hope (P2, P6).
///
/// This only records the pair. The old replica is retired once the primary has proposed it out.
final class Replacement {
    /// Ample for an agent that still runs to register again, or to renew its Lease.
    static final Duration DELETED_NODE_WAIT = Duration.ofSeconds(15);

    private final Pass pass;
    private final Draft draft;
    private final Member old;

    private Replacement(Pass pass, Member old) {
        this.pass = pass;
        this.draft = pass.draft;
        this.old = old;
    }

    static void decide(Pass pass) {
        if (!Staffing.awaitsFirstStores(pass)) {
            pass.draft.members.forEach(member -> trackTrouble(pass, member));
        }
        // The worst go first, so that they get the spare nodes.
        pass.draft.staying().stream()
                .sorted(Comparator.comparing(pass::inSync))
                .forEach(member -> new Replacement(pass, member).decide());
    }

    private static void trackTrouble(Pass pass, Member member) {
        StoreState state = pass.storeState(member);
        boolean unopened = state == StoreState.FAILED
                || (state == StoreState.OPENING
                        && (member.storeId() == null || pass.report(member).isPresent()));
        if (unopened || pass.node(member.node()).isEmpty()) {
            pass.draft.troubleSinceMillis.putIfAbsent(member.replica(), pass.nowMillis);
        } else {
            pass.draft.troubleSinceMillis.remove(member.replica());
        }
    }

    private void decide() {
        if (pass.askedToGo(old)) {
            Optional<Notice> refusal = onRequest(pass.requestFor(old.replica()));
            if (refusal.isEmpty()) {
                return;
            }
            pass.refusals.put(old.replica(), refusal.get());
            pass.obstruct(ConditionType.ACCEPTED, refusal.get());
        }
        if (Staffing.mayDismiss(pass) && !draft.isPrimary(old)) {
            automaticCause().ifPresent(this::automatically);
        }
    }

    private Optional<Notice> onRequest(ReplicaRequest request) {
        String identity = request.newIdentity();
        Optional<Notice> refusal = Optional.ofNullable(identity)
                .flatMap(name -> Identities.problem(pass, name, request.newIdentityTaken()))
                .map(problem -> Reason.INVALID_IDENTITY.because(cannot() + " under the new identity: " + problem
                        + ". Nothing was changed. Choose another identity, or leave it out."))
                .or(this::danger);
        if (refusal.isPresent()) {
            return refusal;
        }
        var placement = new Placement(pass, old, request.newNode());
        Optional<Placement.Site> site = placement.best();
        if (site.isEmpty()) {
            return Optional.of(shortage(placement));
        }
        String name = identity == null ? Identities.generate(pass) : Identities.claim(pass, identity);
        start(placement.add(site.get(), name), "that was requested");
        return Optional.empty();
    }

    private Optional<Notice> danger() {
        if (draft.isVoter(old) && good(old) && draft.votingMembers().stream().noneMatch(this::otherGoodCopy)) {
            return Optional.of(Reason.LAST_GOOD_COPY.because(cannot()
                    + ": it is the last good copy. Nothing was changed. "
                    + (draft.spec.replicas() == 1 ? "Raise spec.replicas: the" : "The")
                    + " request goes ahead once another replica is in sync."));
        }
        if (!Staffing.mayDismiss(pass)) {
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
        return pass.alive(member.node())
                && (pass.leadership().isPresent()
                        ? pass.inSync(member)
                        : pass.readyReport(member).isPresent());
    }

    private Optional<String> automaticCause() {
        if (pass.lost(old)) {
            boolean neverOpened = old.storeId() == null && pass.disk(old).isPresent();
            return neverOpened
                    ? unlessOnTrial("its store could not be made")
                    : Optional.of("its store is lost or damaged");
        }
        if (pass.peerState(old).orElse(PeerState.UNREACHABLE) != PeerState.UNREACHABLE) {
            return Optional.empty(); // The data connections know better than the control plane.
        }
        Optional<Long> troubleSince = Optional.ofNullable(draft.troubleSinceMillis.get(old.replica()));
        boolean alive = pass.alive(old.node());
        Optional<Long> goneSince = pass.node(old.node())
                .map(node -> Optional.ofNullable(node.goneSince()).map(Instant::toEpochMilli))
                .orElse(troubleSince);
        if (pass.node(old.node()).map(node -> node.orders().deleted()).orElse(true)
                && overdue(goneSince, DELETED_NODE_WAIT)) {
            return unlessMostNodesDown("its node was deleted");
        }
        if (overdue(goneSince, pass.settings.nodeTimeout())) {
            return unlessMostNodesDown("its node has been gone for too long");
        }
        if ((alive || old.storeId() == null) && overdue(troubleSince, pass.settings.openTimeout())) {
            return unlessOnTrial("its store did not open in time").flatMap(this::unlessMostNodesDown);
        }
        return Optional.empty();
    }

    private boolean overdue(Optional<Long> sinceMillis, Duration timeout) {
        return sinceMillis.isPresent() && pass.watchedFor(sinceMillis.get(), timeout);
    }

    private Optional<String> unlessOnTrial(String cause) {
        return unless(
                draft.onTrial.contains(old.replica()),
                cause,
                "it is itself an automatic replacement. Repair its node, or request its replacement.");
    }

    /// An outage that wide is more likely the network's, and copying everything to the few nodes left would harm
    /// them.
    private Optional<String> unlessMostNodesDown(String cause) {
        List<NodeFacts> nodes =
                pass.nodes().stream().filter(node -> !node.orders().deleted()).toList();
        long down = nodes.stream().filter(node -> !node.alive()).count();
        return unless(
                2 * down > nodes.size(), cause, "most nodes are down. Bring them back, or request its replacement.");
    }

    private Optional<String> unless(boolean held, String cause, String why) {
        if (!held) {
            return Optional.of(cause);
        }
        pass.obstruct(
                ConditionType.PLACED,
                Reason.REPLACEMENT_HELD.because(
                        Words.replica(old) + " is not replaced although " + cause + ": " + why));
        return Optional.empty();
    }

    private void automatically(String cause) {
        var placement = new Placement(pass, old, null);
        placement
                .best()
                .ifPresentOrElse(
                        site -> {
                            Member replacement = placement.add(site, Identities.generate(pass));
                            draft.onTrial.add(replacement.replica());
                            start(replacement, cause);
                        },
                        () -> shortage(placement));
    }

    private Notice shortage(Placement placement) {
        Notice notice = placement.shortage(cannot() + " yet");
        pass.obstruct(ConditionType.PLACED, notice);
        return notice;
    }

    private void start(Member replacement, String cause) {
        draft.markLeaving(old, replacement.replica());
        pass.events.add(Reason.REPLACING.because(
                "Replacing " + Words.replica(old) + " with " + Words.replica(replacement) + ": " + cause + "."));
    }

    private String cannot() {
        return "Cannot replace " + Words.replica(old);
    }
}
