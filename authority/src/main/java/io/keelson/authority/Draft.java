package io.keelson.authority;

import io.keelson.authority.Authority.Attachment;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.Authority.Primary;
import io.keelson.authority.Authority.Retirement;
import io.keelson.authority.Authority.Spec;
import io.keelson.authority.Memory.Backoff;
import io.keelson.authority.Memory.Election;
import io.keelson.authority.VolumeRequest.Salvage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// The authority while one pass edits it. The fields are those of [Authority] and [Memory].
final class Draft {
    private final Authority base;
    private final int stamp;

    String volumeName;
    Spec spec;
    long epoch;

    @Nullable
    Primary primary;

    final List<Member> members;
    List<String> voters;
    long membershipVersion;
    int minReplicas;

    @Nullable
    Attachment attachment;

    final List<Retirement> retired;
    int protocolVersion;
    Lineage lineage;

    Election election;
    Backoff failovers;
    Backoff handovers;

    @Nullable
    String lapsedPromotion;

    @Nullable
    Salvage refusedSalvage;

    long replicasNamed;
    final List<String> chosenNames;
    final Map<String, Long> troubleSinceMillis;
    final List<String> onTrial;
    final List<String> moved;

    /// The revision that a changed authority must exceed.
    long latestRevision;

    /// @param stamp random, for the next revision
    Draft(Authority base, int stamp) {
        this.base = base;
        this.stamp = stamp;
        volumeName = base.volumeName();
        spec = base.spec();
        epoch = base.epoch();
        primary = base.primary();
        members = new ArrayList<>(base.members());
        voters = base.voters();
        membershipVersion = base.membershipVersion();
        minReplicas = base.minReplicas();
        attachment = base.attachment();
        retired = new ArrayList<>(base.retired());
        protocolVersion = base.protocolVersion();
        lineage = base.lineage();
        latestRevision = base.revision();

        Memory memory = base.memory();
        election = memory.election();
        failovers = memory.failovers();
        handovers = memory.handovers();
        lapsedPromotion = memory.lapsedPromotion();
        refusedSalvage = memory.refusedSalvage();
        replicasNamed = memory.replicasNamed();
        chosenNames = new ArrayList<>(memory.chosenNames());
        troubleSinceMillis = new TreeMap<>(memory.troubleSinceMillis());
        onTrial = new ArrayList<>(memory.onTrial());
        moved = new ArrayList<>(memory.moved());
    }

    /// The starting point of a new volume. Its revision is 0, and it is never written.
    static Authority blank(Observation observation) {
        Spec spec = Specs.wanted(observation.request());
        Lineage lineage = Restoring.first(observation.request());
        return new Authority(
                formatFor(lineage, Authority.FORMAT_WITHOUT_LINEAGE),
                // A recovered source keeps the ID of the cluster that it was made in, and refuses frames with another.
                Optional.ofNullable(observation.request().lineage().source())
                        .map(LineageRequest.Source::holder)
                        .map(Authority::clusterId)
                        .orElse(observation.clusterId()),
                Identities.randomId(observation.random()),
                observation.volumeName(),
                0,
                spec,
                0,
                null,
                List.of(),
                List.of(),
                0,
                spec.minReplicas(),
                null,
                List.of(),
                Authority.OLDEST_PROTOCOL_VERSION,
                Memory.EMPTY,
                lineage);
    }

    /// An older operator would drop a lineage, so the marker keeps it away (P8). No volume has one before every agent
    /// knows snapshots.
    private static int formatFor(Lineage lineage, int otherwise) {
        return lineage.equals(Lineage.NONE) ? otherwise : Math.max(otherwise, Authority.FORMAT_WITH_LINEAGE);
    }

    /// The authority as edited so far, with a new revision only if it differs from the observed one.
    Authority build() {
        Ancestry ancestry = base.memory().ancestry();
        if (base.revision() > 0 && at(base.revision(), ancestry).equals(base)) {
            return base;
        }
        long revision = latestRevision + 1;
        long led = primary != null ? epoch : base.primary() != null ? base.epoch() : 0;
        return at(revision, ancestry.after(revision - base.revision(), stamp, led));
    }

    /// The same revision in other words.
    Authority restated() {
        return at(base.revision(), base.memory().ancestry());
    }

    private Authority at(long revision, Ancestry ancestry) {
        // An older operator would count a moved voter like any other.
        int format = moved.isEmpty() ? base.format() : Authority.FORMAT_WITH_MOVES;
        return new Authority(
                formatFor(lineage, format),
                base.clusterId(),
                base.volumeId(),
                volumeName,
                revision,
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
                new Memory(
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
                        ancestry),
                lineage);
    }

    Optional<Member> member(String replica) {
        return members.stream()
                .filter(member -> member.replica().equals(replica))
                .findFirst();
    }

    boolean isVoter(Member member) {
        return voters.contains(member.replica());
    }

    boolean isPrimary(Member member) {
        return primary != null && primary.replica().equals(member.replica());
    }

    boolean isAttachedTo(String node) {
        return attachment != null && attachment.node().equals(node);
    }

    List<Member> votingMembers() {
        return members.stream().filter(this::isVoter).toList();
    }

    /// The members that count towards `spec.replicas`.
    List<Member> staying() {
        return members.stream().filter(member -> !member.leaving()).toList();
    }

    void recordStore(Member member, String storeId) {
        update(member, storeId, member.leaving(), member.replacement());
    }

    void markLeaving(Member member, @Nullable String replacement) {
        update(member, member.storeId(), true, replacement);
    }

    void markStaying(Member member) {
        update(member, member.storeId(), false, null);
    }

    private void update(Member old, @Nullable String storeId, boolean leaving, @Nullable String replacement) {
        members.set(
                members.indexOf(old), new Member(old.replica(), old.node(), old.disk(), storeId, leaving, replacement));
    }
}
