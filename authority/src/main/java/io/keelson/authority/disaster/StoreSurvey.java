package io.keelson.authority.disaster;

import io.keelson.authority.Ancestry;
import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Position;
import io.keelson.authority.Quorums;
import io.keelson.authority.ReplicaReport;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.step.Decision.Wait;
import io.keelson.authority.step.VolumeState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/// What the stores know that the API server does not (A9), and who has yet to say so.
public final class StoreSurvey {
    /// How long a node that holds a replica may take to make its StorageNode again.
    private static final Duration REGISTRATION_WAIT = Duration.ofMinutes(1);

    private final VolumeState volume;
    private final Authority observed;
    private final List<HeldVolumeReport> reports;
    private final List<HeldVolumeReport> trusted = new ArrayList<>();

    public StoreSurvey(VolumeState volume) {
        this.volume = volume;
        observed = volume.observed();
        reports = comparable(volume.observation().nodeReports().heldVolumes().stream()
                .filter(this::isLegible)
                .sorted(Comparator.comparing(HeldVolumeReport::node))
                .toList());
        believeThoseWithARole();
        if (!reports.isEmpty() && mostStoresGone()) {
            reports.stream().filter(other -> !trusted.contains(other)).forEach(trusted::add);
        }
    }

    /// Whether anything shows that the API server has gone back in time.
    boolean isDue() {
        return observed.placeholder()
                || known().anyMatch(held -> !Ancestry.follows(observed, held))
                || volume.reports().stream().anyMatch(this::isAhead);
    }

    /// The nodes that have not answered. One that is gone counts until a person deletes its StorageNode.
    List<String> awaited() {
        Stream<String> unregistered = registration().over() ? Stream.empty() : unregistered();
        return Stream.concat(volume.nodes().stream().map(NodeFacts::name), unregistered)
                .filter(node -> answerOf(node).isEmpty())
                .distinct()
                .sorted()
                .toList();
    }

    /// The wait for the nodes that have a replica and no StorageNode.
    Wait registration() {
        long sinceMillis = volume.observation().nodeReports().watchingSince().toEpochMilli();
        return unregistered().findAny().isPresent() ? volume.pause(sinceMillis, REGISTRATION_WAIT) : new Wait(0);
    }

    private Stream<String> unregistered() {
        return branches().stream()
                .flatMap(branch -> branch.nodes().stream())
                .filter(node -> !observed.placeholder() && volume.node(node).isEmpty());
    }

    boolean lacksADisk(String node) {
        return reports.stream()
                .anyMatch(
                        report -> report.node().equals(node) && report.givenRevision() == HeldVolumeReport.INCOMPLETE);
    }

    /// The authorities from which no other follows, the one that went furthest first. More than one is a fork.
    public List<Authority> branches() {
        return known().filter(held ->
                        known().noneMatch(other -> other.revision() > held.revision() && Ancestry.follows(other, held)))
                .sorted(byProgress().reversed())
                .toList();
    }

    /// Whether a primary and a write quorum are on this branch, so that it may have acknowledged writes of its own.
    boolean canServe(Authority branch) {
        Authority.Primary primary = branch.primary();
        long voters = branch.voters().stream()
                .flatMap(voter -> branch.member(voter).stream())
                .filter(voter -> isOn(voter.node(), branch))
                .count();
        return primary != null && isOn(primary.node(), branch) && voters >= branch.writeQuorum();
    }

    Stream<Authority> known() {
        return Stream.concat(Stream.of(observed), authorities(trusted))
                .filter(authority -> !authority.placeholder())
                .distinct();
    }

    public List<HeldVolumeReport> trusted() {
        return List.copyOf(trusted);
    }

    /// The authority that a node goes by, if it has answered.
    Optional<Authority> heldBy(String node) {
        return answerOf(node)
                .filter(trusted::contains)
                .map(answer -> Objects.requireNonNullElse(answer.authority(), observed));
    }

    /// Only a primary can have acknowledged writes, and only a change of voters can have moved them. Beyond that,
    /// what a restored operator wrote counts only if the volume is running on it, however many revisions it has.
    private Comparator<Authority> byProgress() {
        return Comparator.comparingLong(Authority::ledEpoch)
                .thenComparing(this::reachedANode)
                .thenComparingLong(Authority::membershipVersion)
                .thenComparing(this::canServe)
                .thenComparing(branch -> !branch.equals(observed))
                .thenComparingLong(Authority::revision);
    }

    /// A restored operator may ratify a proposal out of the backup. If every node refused that, it moved no data.
    boolean reachedANode(Authority branch) {
        return trusted.stream().anyMatch(report -> heldBy(report.node()).equals(Optional.of(branch)));
    }

    private boolean isOn(String node, Authority branch) {
        return heldBy(node)
                .filter(held ->
                        held.epoch() == branch.epoch() && held.membershipVersion() == branch.membershipVersion())
                .filter(held -> Ancestry.follows(branch, held))
                .isPresent();
    }

    /// An epoch that has no primary here may have been begun, and led, before. So a promise counts only if it was
    /// made to this very election.
    private boolean isAhead(ReplicaReport report) {
        if (report.promisedEpoch() > observed.epoch() || report.laterRevision() > observed.revision()) {
            return true;
        }
        if (observed.primary() != null || report.promisedEpoch() != observed.epoch() || observed.epoch() == 0) {
            return false;
        }
        Position position = report.position();
        long started = observed.memory().election().startedMillis();
        boolean otherElection = report.electionMillis() != 0 && report.electionMillis() != started;
        return otherElection || (position != null && position.epoch() == observed.epoch());
    }

    /// An agent must not get to write a Volume by making up its past. So its word counts only if an authority that
    /// already counts gives it a role.
    private void believeThoseWithARole() {
        Optional<HeldVolumeReport> next;
        do {
            next = reports.stream()
                    .filter(report -> !trusted.contains(report))
                    .filter(report -> known().anyMatch(authority -> hasRole(report.node(), authority)))
                    .findFirst();
            next.ifPresent(trusted::add);
        } while (next.isPresent());
    }

    /// The replicas have moved since the backup and their old stores were deleted, so nobody is left to vouch.
    private boolean mostStoresGone() {
        List<Member> counted = observed.voters().isEmpty() ? observed.members() : volume.votingMembers();
        long left = counted.stream()
                .filter(member ->
                        !volume.lost(member) && volume.node(member.node()).isPresent())
                .filter(member -> answerOf(member.node())
                        .map(answer -> answer.replicas().contains(member.replica()))
                        .orElse(true))
                .count();
        return left < Quorums.majority(counted.size());
    }

    private Optional<HeldVolumeReport> answerOf(String node) {
        return reports.stream()
                .filter(report -> report.node().equals(node) && report.givenRevision() == observed.revision())
                .findFirst();
    }

    private boolean isLegible(HeldVolumeReport report) {
        Authority held = report.authority();
        return report.volumeId().equals(observed.volumeId())
                && (held == null
                        || (held.format() <= Authority.FORMAT
                                && held.volumeId().equals(observed.volumeId())
                                && (held.volumeName().equals(observed.volumeName()) || VolumeRecovery.isOrdered(volume))
                                && held.clusterId().equals(observed.clusterId())));
    }

    /// One revision must look the same from every node, or it would pass for a fork. An older agent drops the setup.
    private List<HeldVolumeReport> comparable(List<HeldVolumeReport> said) {
        Stream<Authority> newestFirst = authorities(said)
                .sorted(Comparator.comparingLong(Authority::revision).reversed());
        String setup = Stream.concat(Stream.of(observed), observed.placeholder() ? newestFirst : Stream.empty())
                .flatMap(authority -> Stream.ofNullable(authority.spec().setup()))
                .findFirst()
                .orElse(null);
        return said.stream()
                .map(report -> report.restating(held -> {
                    Authority alike = held.withSetup(setup);
                    return VolumeRecovery.isOrdered(volume) ? VolumeRecovery.translate(observed, alike, said) : alike;
                }))
                .toList();
    }

    private static Stream<Authority> authorities(List<HeldVolumeReport> said) {
        return said.stream().flatMap(report -> Stream.ofNullable(report.authority()));
    }

    private static boolean hasRole(String node, Authority authority) {
        return authority.nodes().contains(node) || authority.attachedNode().equals(Optional.of(node));
    }
}
