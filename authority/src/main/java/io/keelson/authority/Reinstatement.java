package io.keelson.authority;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.VolumeRequest.Salvage;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/// Brings back the latest authority that any store knows, after the API server has gone back in time (A9).
///
/// Until every node has answered, the authority is not written: agents keep to their own, so I/O goes on.
final class Reinstatement {
    /// In place of a store's ID, so that the store counts as lost from then on, after a restart too.
    static final String NO_STORE = "retired";

    private static final String WENT_BACK = "The Volume's status went back in time, as after a restore of etcd. ";

    private static final String LOST = "The volume is being recovered from its stores. ";

    private final Pass pass;
    private final RollCall roll;

    private Reinstatement(Pass pass, RollCall roll) {
        this.pass = pass;
        this.roll = roll;
    }

    /// The plan for a volume whose stores know more than its status; nothing for any other.
    static Optional<Plan> plan(Pass pass) {
        var roll = new RollCall(pass);
        if (!roll.isDue()) {
            return Optional.empty();
        }
        Optional<Plan> refusal = pass.observed.placeholder() ? Recovering.refusal(pass) : Optional.empty();
        return Optional.of(refusal.orElseGet(new Reinstatement(pass, roll)::decide));
    }

    private Plan decide() {
        List<String> awaited = roll.awaited();
        if (!awaited.isEmpty()) {
            boolean allSpoke = awaited.stream().noneMatch(this::mayYetAnswer);
            Optional<Plan> salvaged = allSpoke ? salvage() : Optional.empty();
            String lastResort = allSpoke && pass.reports().stream().anyMatch(report -> report.position() != null)
                    ? " As a last resort, salvage the volume at epoch " + pass.observed.epoch() + "."
                    : "";
            return salvaged.orElseGet(() -> halt("No primary is named and nothing is deleted until these nodes have"
                    + " reported their stores: " + String.join(", ", awaited)
                    + ". If one is gone for good, delete its StorageNode. If one cannot read a disk, repair that or"
                    + " take it off the agent's data directories." + lastResort));
        }
        Optional<String> shortfall = pass.observed.placeholder() ? Recovering.shortfall(pass, roll) : Optional.empty();
        if (shortfall.isPresent()) {
            return salvage().orElseGet(() -> halt(shortfall.get()));
        }
        List<Authority> serving =
                roll.branches().stream().filter(roll::canServe).toList();
        if (serving.size() > 1) {
            String sides = serving.stream()
                    .map(branch -> String.join(", ", branch.voters()))
                    .collect(Collectors.joining(" and "));
            return salvage()
                    .orElseGet(() -> halt("The volume then ran without its later replicas, so " + sides
                            + " may each hold writes that the others lack. Nothing is changed or deleted."
                            + " Salvage the volume from the replica whose writes you want, at epoch "
                            + pass.observed.epoch() + "."));
        }
        return reinstate(resumeFrom(roll.branches().getFirst()));
    }

    private Plan reinstate(Pass next) {
        String loss = pass.observed.placeholder()
                ? "the Volume had been lost"
                : "the status had gone back to revision " + pass.observed.revision();
        Notice cause = Reason.AUTHORITY_RESTORED.because(
                loss + ", and revision " + next.observed.revision() + " was taken from the stores");
        if (next.draft.epoch == 0) {
            // The first epoch begins once there are voters, and with none no primary could ever be named.

            next.draft.election = new Memory.Election(pass.nowMillis, null, List.of());
            next.events.add(cause.reason().because("The volume had not begun: " + cause.message() + "."));
        } else {
            Elections.begin(next, cause);
        }
        return Outcome.of(next);
    }

    private Plan halt(String message) {
        return Outcome.waiting(
                pass, Reason.AUTHORITY_BEHIND.because((pass.observed.placeholder() ? LOST : WENT_BACK) + message));
    }

    private boolean mayYetAnswer(String node) {
        return !roll.lacksADisk(node) && pass.alive(node);
    }

    private Optional<Plan> salvage() {
        Salvage order = pass.request.salvage();
        if (order == null
                || order.epoch() != pass.observed.epoch()
                || roll.known().anyMatch(known -> order.equals(known.memory().refusedSalvage()))) {
            return Optional.empty();
        }
        return roll.branches().stream()
                .filter(branch -> branch.member(order.replica()).isPresent())
                .map(this::resumeFrom)
                .filter(next -> Salvaging.salvageIfComplete(next, order))
                .findFirst()
                .map(Outcome::of);
    }

    /// A draft of `latest` that is beyond every number which anyone has seen, so that every node takes it.
    private Pass resumeFrom(Authority latest) {
        var next = new Pass(pass.observation, latest);
        Draft draft = next.draft;
        for (ReplicaReport report : pass.reports()) {
            draft.epoch = Math.max(draft.epoch, report.promisedEpoch());
            draft.latestRevision = Math.max(draft.latestRevision, report.laterRevision());
        }
        roll.known().forEach(other -> absorb(next, other));
        for (Authority fork : roll.branches()) {
            if (!fork.equals(latest) && (!fork.equals(pass.observed) || roll.reachedANode(fork))) {
                draft.lineage = ForkedSnapshots.merge(latest.volumeName(), draft.lineage, fork.lineage());
            }
        }
        draft.latestRevision += Ancestry.DEPTH;
        draft.protocolVersion = Math.max(draft.protocolVersion, Authority.OLDEST_PROTOCOL_VERSION);
        draft.troubleSinceMillis.clear();
        List.copyOf(draft.members).forEach(member -> honourRetirement(next, member));
        Attachment attachment = draft.attachment;
        if (attachment != null && wasEnded(attachment, latest)) {
            draft.attachment = Attachments.create(next, attachment.node());
        }
        return next;
    }

    /// Replicas that only another authority knows are retired, which keeps their stores and uses up their names.
    private static void absorb(Pass next, Authority other) {
        Draft draft = next.draft;
        draft.epoch = Math.max(draft.epoch, other.epoch());
        draft.latestRevision = Math.max(draft.latestRevision, other.revision());
        draft.membershipVersion = Math.max(draft.membershipVersion, other.membershipVersion());
        draft.protocolVersion = Math.max(draft.protocolVersion, other.protocolVersion());
        draft.spec = draft.spec.withSize(
                Math.max(draft.spec.sizeBytes(), other.spec().sizeBytes()));
        draft.replicasNamed = Math.max(draft.replicasNamed, other.memory().replicasNamed());
        other.memory().chosenNames().stream()
                .filter(name -> !draft.chosenNames.contains(name))
                .forEach(draft.chosenNames::add);
        for (Member member : other.members()) {
            if (!isListed(draft, member.replica())) {
                Retirements.retire(next, member, "Rollback");
            }
        }
        other.retired().stream()
                .filter(retirement -> !isListed(draft, retirement.replica()))
                .forEach(draft.retired::add);
    }

    private static boolean isListed(Draft draft, String replica) {
        return draft.member(replica).isPresent()
                || draft.retired.stream().anyMatch(retired -> retired.replica().equals(replica));
    }

    /// A store that was retired on another branch never serves again. Only a primary can take it out of the voters.
    private void honourRetirement(Pass next, Member member) {
        boolean retired = roll.heldBy(member.node()).stream()
                        .flatMap(held -> held.retired().stream())
                        .anyMatch(retirement -> retirement.replica().equals(member.replica()))
                || pass.storeState(member) == StoreState.RETIRED;
        if (retired) {
            next.draft.recordStore(member, NO_STORE);
        }
    }

    private boolean wasEnded(Attachment attachment, Authority latest) {
        return roll.heldBy(attachment.node())
                .filter(held -> !Ancestry.follows(latest, held))
                .filter(held ->
                        held.attachment() == null || !held.attachment().id().equals(attachment.id()))
                .isPresent();
    }
}
