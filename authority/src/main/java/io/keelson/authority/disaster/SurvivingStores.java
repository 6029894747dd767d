package io.keelson.authority.disaster;

import io.keelson.authority.Authority;
import io.keelson.authority.Authority.Member;
import io.keelson.authority.HeldVolumeReport;
import io.keelson.authority.Quorums;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// What the nodes hold of a volume that the API server has lost, and whether that can stand for the volume (A9).
///
/// @param latest the authority that went furthest
public record SurvivingStores(Authority latest, List<HeldVolumeReport> reports) {
    public SurvivingStores {
        reports = List.copyOf(reports);
    }

    /// One for each volume of which some node has told the authority, in order of name.
    public static List<SurvivingStores> survey(List<HeldVolumeReport> reports) {
        return reports.stream()
                .collect(Collectors.groupingBy(HeldVolumeReport::volumeId, TreeMap::new, Collectors.toList()))
                .values()
                .stream()
                .flatMap(said -> furthest(said).map(latest -> new SurvivingStores(latest, said)).stream())
                .sorted(Comparator.comparing(remains -> remains.latest.volumeName()))
                .toList();
    }

    private static Optional<Authority> furthest(List<HeldVolumeReport> said) {
        return said.stream()
                .flatMap(report -> Stream.ofNullable(report.authority())
                        .filter(held -> held.volumeId().equals(report.volumeId())))
                .max(Comparator.comparingLong(Authority::ledEpoch)
                        .thenComparingLong(Authority::membershipVersion)
                        .thenComparingLong(Authority::revision));
    }

    /// The voters; or all members, of a volume that had not begun.
    public List<Member> counted() {
        return latest.members().stream()
                .filter(member -> latest.voters().isEmpty() || latest.voters().contains(member.replica()))
                .toList();
    }

    public List<Member> missing() {
        return counted().stream()
                .filter(member -> nodesOf(member.replica()).isEmpty() || isRetired(member))
                .toList();
    }

    /// More than one has it only if a disk was copied.
    public List<String> nodesOf(String replica) {
        return nodesOf(replica, reports);
    }

    static List<String> nodesOf(String replica, List<HeldVolumeReport> reports) {
        return reports.stream()
                .filter(report -> report.replicas().contains(replica))
                .map(HeldVolumeReport::node)
                .sorted()
                .toList();
    }

    /// Why these stores cannot stand for the volume, and what to do.
    ///
    /// It takes a majority, and not just a fence quorum: one of two voters may have been left behind by the other.
    public Optional<String> obstacle() {
        int all = counted().size();
        int found = all - missing().size();
        String tooFew = "Only " + found + " of its " + all + " voters' stores are here, so they may be out of date, or"
                + " left over from a volume that was deleted. Start agents on the disks that had "
                + Member.describe(missing()) + ".";
        return copied().or(() -> found >= Quorums.majority(all) ? Optional.empty() : Optional.of(tooFew));
    }

    /// A copy has the store's ID, and may lack writes that the store has acknowledged.
    private Optional<String> copied() {
        return latest.members().stream()
                .map(Member::replica)
                .filter(replica -> nodesOf(replica).size() > 1)
                .findFirst()
                .map(replica -> "The store of " + replica + " is on " + String.join(" and ", nodesOf(replica))
                        + ", and a copy may be out of date. Take the copied disk away from its agent.");
    }

    private boolean isRetired(Member member) {
        return Member.NO_STORE.equals(member.storeId())
                || reports.stream()
                        .filter(report -> report.replicas().contains(member.replica()))
                        .flatMap(report -> Stream.ofNullable(report.authority()))
                        .anyMatch(held -> held.isRetired(member.replica()));
    }
}
