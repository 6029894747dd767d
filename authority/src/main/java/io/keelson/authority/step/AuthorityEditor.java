package io.keelson.authority.step;

import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.Authority.Spec;
import io.keelson.authority.Lineage;
import io.keelson.authority.Memory;
import io.keelson.authority.Memory.Backoff;
import io.keelson.authority.Memory.Election;
import io.keelson.authority.SalvageOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// The one place where decisions change an authority. The fields are those of [Authority] and [Memory].
final class AuthorityEditor {
    private final Authority base;
    private final List<Member> members;
    private final List<Retirement> retired;
    private final List<String> chosenNames;
    private final List<String> onTrial;
    private Map<String, Long> troubleSinceMillis;
    private long revision;
    private Spec spec;
    private long epoch;
    private @Nullable Primary primary;
    private List<String> voters;
    private long membershipVersion;
    private int minReplicas;
    private @Nullable Attachment attachment;
    private int protocolVersion;
    private Lineage lineage;
    private Election election;
    private Backoff failovers;
    private Backoff handovers;
    private @Nullable String lapsedPromotion;
    private @Nullable SalvageOrder refusedSalvage;
    private long replicasNamed;
    private List<String> moved;

    AuthorityEditor(Authority base) {
        this.base = base;
        Memory memory = base.memory();
        members = new ArrayList<>(base.members());
        retired = new ArrayList<>(base.retired());
        chosenNames = new ArrayList<>(memory.chosenNames());
        onTrial = new ArrayList<>(memory.onTrial());
        troubleSinceMillis = new TreeMap<>(memory.troubleSinceMillis());
        revision = base.revision();
        spec = base.spec();
        epoch = base.epoch();
        primary = base.primary();
        voters = base.voters();
        membershipVersion = base.membershipVersion();
        minReplicas = base.minReplicas();
        attachment = base.attachment();
        protocolVersion = base.protocolVersion();
        lineage = base.lineage();
        election = memory.election();
        failovers = memory.failovers();
        handovers = memory.handovers();
        lapsedPromotion = memory.lapsedPromotion();
        refusedSalvage = memory.refusedSalvage();
        replicasNamed = memory.replicasNamed();
        moved = memory.moved();
    }

    void apply(Decision.Change change, long nowMillis) {
        switch (change) {
            case Decision.BeginEpoch(var next) -> {
                epoch++;
                primary = null;
                election = next;
            }
            case Decision.AwaitStores(long sinceMillis) -> election = new Election(sinceMillis, null, List.of());
            case Decision.NamePrimary(var named) -> primary = named;
            case Decision.Attach(var next) -> attachment = next;
            case Decision.GrantSpec(var granted, int inForce) -> {
                spec = granted;
                minReplicas = inForce;
            }
            case Decision.RaiseVersion(int version) -> protocolVersion = Math.max(protocolVersion, version);
            case Decision.InstallVoters(var next) -> install(next);
            case Decision.RefuseProposal _ -> membershipVersion++;
            case Decision.AddMember(var member, var fingerprint) -> add(member, fingerprint, nowMillis);
            case Decision.UpdateMember(var member) -> update(member);
            case Decision.MoveMember(var member) -> update(member);
            case Decision.Retire(var retirement) -> retire(retirement);
            case Decision.ForgetRetirement(var retirement) -> retired.remove(retirement);
            case Decision.SetLineage(var next) -> lineage = next;
            case Decision.MarkFilled _ -> {} // It is kept beside the authority.
            case Decision.Surpass seen -> {
                epoch = Math.max(epoch, seen.epoch());
                revision = Math.max(revision, seen.revision());
            }
            case Decision.Absorb(var branch) -> absorb(branch);
            case Decision.CountFailover(var backoff) -> failovers = backoff;
            case Decision.CountHandover(var backoff) -> handovers = backoff;
            case Decision.SetLapsedPromotion(var replica) -> lapsedPromotion = replica;
            case Decision.SetRefusedSalvage(var order) -> refusedSalvage = order;
            case Decision.SetTrouble(var sinceMillis) -> troubleSinceMillis = new TreeMap<>(sinceMillis);
            case Decision.SetMoved(var replicas) -> moved = replicas;
            case Decision.PutOnTrial(var replica) -> onTrial.add(replica);
        }
    }

    private void install(List<String> next) {
        voters = next;
        membershipVersion++;
        onTrial.removeAll(next);
        if (Member.countNodes(members.stream().filter(member -> next.contains(member.replica())))
                >= spec.minReplicas()) {
            minReplicas = spec.minReplicas();
        }
    }

    private void add(Member member, @Nullable String fingerprint, long nowMillis) {
        members.add(member);
        troubleSinceMillis.put(member.replica(), nowMillis);
        if (fingerprint == null) {
            replicasNamed++;
        } else {
            chosenNames.add(fingerprint);
        }
    }

    private void update(Member next) {
        members.replaceAll(member -> member.replica().equals(next.replica()) ? next : member);
    }

    private void retire(Retirement retirement) {
        members.removeIf(member -> member.replica().equals(retirement.replica()));
        troubleSinceMillis.remove(retirement.replica());
        onTrial.remove(retirement.replica());
        retired.add(retirement);
    }

    private void absorb(Authority branch) {
        membershipVersion = Math.max(membershipVersion, branch.membershipVersion());
        protocolVersion = Math.max(protocolVersion, branch.protocolVersion());
        spec = spec.withSize(Math.max(spec.sizeBytes(), branch.spec().sizeBytes()));
        replicasNamed = Math.max(replicasNamed, branch.memory().replicasNamed());
        branch.memory().chosenNames().stream()
                .filter(name -> !chosenNames.contains(name))
                .forEach(chosenNames::add);
    }

    Authority build() {
        return build(revision, base.memory().ancestry());
    }

    Authority build(long atRevision, Ancestry ancestry) {
        var memory = new Memory(
                election,
                failovers,
                handovers,
                lapsedPromotion,
                refusedSalvage,
                replicasNamed,
                chosenNames,
                troubleSinceMillis,
                onTrial,
                moved,
                ancestry);
        return new Authority(
                format(),
                base.clusterId(),
                base.volumeId(),
                base.volumeName(),
                atRevision,
                spec,
                epoch,
                primary,
                members,
                voters,
                membershipVersion,
                minReplicas,
                attachment,
                retired,
                protocolVersion,
                memory,
                lineage);
    }

    /// The marker keeps away an older operator, which would count a moved voter like any other, or drop a lineage (P8).
    private int format() {
        return Math.max(base.format(), moved.isEmpty() ? formatFor(lineage) : Authority.FORMAT_WITH_MOVES);
    }

    static int formatFor(Lineage lineage) {
        return lineage.equals(Lineage.NONE) ? Authority.FORMAT_WITHOUT_LINEAGE : Authority.FORMAT_WITH_LINEAGE;
    }
}
