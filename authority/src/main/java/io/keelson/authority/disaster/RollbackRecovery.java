package io.keelson.authority.disaster;

import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Lineage;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.SalvageOrder;
import io.keelson.authority.StoreState;
import io.keelson.authority.election.Attachments;
import io.keelson.authority.election.Elections;
import io.keelson.authority.membership.Retirements;
import io.keelson.authority.plan.Plan;
import io.keelson.authority.plan.Plan.Phase;
import io.keelson.authority.status.Plans;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.Step;
import io.keelson.authority.step.VolumeState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/// Brings back the latest authority that any store knows, after the API server has gone back in time (A9).
///
/// Until every node has answered, the authority is not written: agents keep to their own, so I/O goes on.
public record RollbackRecovery(VolumeState volume, StoreSurvey survey) {
    private static final String WENT_BACK = "The Volume's status went back in time, as after a restore of etcd. ";
    private static final String LOST = "The volume is being recovered from its stores. ";

    /// How long a majority of a lost volume's voters waits for the others, whose nodes may not have joined yet.
    private static final Duration JOIN_WAIT = Duration.ofSeconds(30);

    /// The plan for a volume whose stores know more than its status; nothing for any other.
    public static Optional<Plan> plan(VolumeState volume) {
        var survey = new StoreSurvey(volume);
        if (!survey.isDue()) {
            return Optional.empty();
        }
        Optional<Plan> refusal = volume.observed().placeholder() ? VolumeRecovery.refusal(volume) : Optional.empty();
        return Optional.of(refusal.orElseGet(new RollbackRecovery(volume, survey)::decide));
    }

    private Plan decide() {
        List<String> awaited = survey.awaited();
        if (!awaited.isEmpty()) {
            return await(awaited);
        }
        return volume.observed().placeholder() ? resumeOnceFound() : resume();
    }

    private Plan resume() {
        List<String> serving = survey.branches().stream()
                .filter(survey::canServe)
                .map(branch -> String.join(", ", branch.voters()))
                .toList();
        if (serving.size() > 1) {
            String why = "The volume then ran without its later replicas, so " + String.join(" and ", serving)
                    + " may each hold writes that the others lack. Nothing is changed or deleted."
                    + " Salvage the volume from the replica whose writes you want, at epoch " + volume.epoch() + ".";
            return salvageOrHalt(why, survey.registration());
        }
        return resumeFrom(survey.branches().getFirst());
    }

    private Plan await(List<String> nodes) {
        boolean allSpoke = nodes.stream().allMatch(node -> survey.lacksADisk(node) || !volume.alive(node));
        String lastResort = allSpoke && volume.reports().stream().anyMatch(report -> report.position() != null)
                ? " As a last resort, salvage the volume at epoch " + volume.epoch() + "."
                : "";
        String why = "No primary is named and nothing is deleted until these nodes have reported their stores: "
                + String.join(", ", nodes)
                + ". If one is gone for good, delete its StorageNode. If one cannot read a disk, repair that or"
                + " take it off the agent's data directories." + lastResort;
        return allSpoke ? salvageOrHalt(why, survey.registration()) : halt(why, survey.registration());
    }

    /// Halts while the stores cannot replace a placeholder. A node that has not joined is invisible, so only the
    /// found authority can say who is missing.
    private Plan resumeOnceFound() {
        List<Authority> branches = survey.branches();
        if (branches.isEmpty()) {
            return halt("No node holds a store of it any more. Start the agents on its disks.", Decision.none());
        }
        var stores = new SurvivingStores(branches.getFirst(), survey.trusted());
        Optional<String> obstacle = stores.obstacle();
        if (obstacle.isPresent()) {
            String why = obstacle.get() + " As a last resort, salvage the volume at epoch 0 from a live replica"
                    + " with a complete store, which may lose writes. Deleting this Volume keeps the stores.";
            return salvageOrHalt(why, Decision.none());
        }
        Decision.Wait join = volume.sinceElection(JOIN_WAIT);
        String why = "It waits " + JOIN_WAIT.toSeconds() + " s for the stores of " + Member.describe(stores.missing())
                + ", and then goes on with the majority.";
        return stores.missing().isEmpty() || join.over() ? resume() : salvageOrHalt(why, join);
    }

    private Plan halt(String message, Decision timer) {
        Notice why = Reason.AUTHORITY_BEHIND.because((volume.observed().placeholder() ? LOST : WENT_BACK) + message);
        return Plans.halted(
                volume.observed(), Phase.UNAVAILABLE, why, timer.soonestWait().orElse(null));
    }

    private Plan resumeFrom(Authority latest) {
        String loss = volume.observed().placeholder()
                ? "the Volume had been lost"
                : "the status had gone back to revision " + volume.observed().revision();
        Notice cause = Reason.AUTHORITY_RESTORED.because(
                loss + ", and revision " + latest.revision() + " was taken from the stores");
        VolumeState branch = VolumeState.of(volume.observation(), latest);
        Decision merged = merge(branch);
        VolumeState next = branch.after(merged);
        // The first epoch begins once there are voters, and with none no primary could ever be named.
        Decision resumed = next.epoch() > 0
                ? Elections.begin(next, cause)
                : new Decision.AwaitStores(next.nowMillis())
                        .and(Decision.event(cause.reason(), "The volume had not begun: " + cause.message() + "."));
        return Plans.of(branch, merged.and(resumed));
    }

    private Plan salvageOrHalt(String why, Decision timer) {
        SalvageOrder order = volume.request().salvage();
        if (order == null
                || order.epoch() != volume.epoch()
                || survey.known().anyMatch(known -> order.equals(known.memory().refusedSalvage()))) {
            return halt(why, timer);
        }
        return survey.branches().stream()
                .filter(branch -> branch.member(order.replica()).isPresent())
                .flatMap(branch -> salvage(VolumeState.of(volume.observation(), branch), order).stream())
                .findFirst()
                .orElseGet(() -> halt(why, timer));
    }

    private Optional<Plan> salvage(VolumeState branch, SalvageOrder order) {
        Decision merged = merge(branch);
        return SalvageOrders.ifComplete(branch.after(merged), order)
                .map(salvaged -> Plans.of(branch, merged.and(salvaged)));
    }

    /// Takes a branch beyond every number which anyone has seen, so that every node takes it.
    private Decision merge(VolumeState branch) {
        Stream<Decision> reported =
                volume.reports().stream().map(report -> surpass(report.promisedEpoch(), report.laterRevision()));
        return Decision.all(reported)
                .and(Step.forEach(branch, survey.known().toList(), RollbackRecovery::absorb))
                .and(new Decision.RaiseVersion(Authority.OLDEST_PROTOCOL_VERSION))
                .and(new Decision.SetLineage(mergedLineage(branch.authority())))
                .and(new Decision.SetTrouble(Map.of()))
                // A store that was retired on another branch never serves again. Only a primary can vote it out.
                .and(Decision.all(branch.members().stream()
                        .filter(this::wasRetired)
                        .map(member -> new Decision.UpdateMember(member.withStore(Member.NO_STORE)))))
                .and(renewEndedAttachment(branch));
    }

    private static Decision surpass(long epoch, long revision) {
        return new Decision.Surpass(epoch, revision + Ancestry.DEPTH);
    }

    /// Replicas that only another authority knows are retired, which keeps their stores and uses up their names.
    private static Decision absorb(VolumeState branch, Authority other) {
        Decision retired = Decision.all(other.members().stream()
                .filter(member -> !branch.authority().lists(member.replica()))
                .map(member -> Retirements.retire(branch, member, "Rollback")));
        Decision copied = Step.forEach(
                branch.after(retired),
                other.retired(),
                (state, entry) ->
                        state.authority().lists(entry.replica()) ? Decision.none() : new Decision.Retire(entry));
        return surpass(other.epoch(), other.revision())
                .and(new Decision.Absorb(other))
                .and(retired)
                .and(copied);
    }

    private Lineage mergedLineage(Authority latest) {
        Lineage lineage = latest.lineage();
        for (Authority fork : survey.branches()) {
            if (!fork.equals(latest) && (!fork.equals(volume.observed()) || survey.reachedANode(fork))) {
                lineage = ForkedSnapshots.merge(latest.volumeName(), lineage, fork.lineage());
            }
        }
        return lineage;
    }

    private boolean wasRetired(Member member) {
        return volume.storeState(member) == StoreState.RETIRED
                || survey.heldBy(member.node()).stream().anyMatch(held -> held.isRetired(member.replica()));
    }

    /// An attachment that its node has ended on another branch never runs again (T1).
    private Decision renewEndedAttachment(VolumeState branch) {
        Attachment attachment = branch.authority().attachment();
        if (attachment == null) {
            return Decision.none();
        }
        return survey.heldBy(attachment.node())
                .filter(held -> !Ancestry.follows(branch.authority(), held))
                .filter(held ->
                        held.attachment() == null || !held.attachment().id().equals(attachment.id()))
                .map(_ -> Attachments.create(branch, attachment.node()))
                .orElseGet(Decision::none);
    }
}
