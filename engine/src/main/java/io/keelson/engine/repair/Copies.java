package io.keelson.engine.repair;

import io.keelson.engine.block.Blocks;
import io.keelson.engine.block.Geometry;
import io.keelson.engine.block.Inspection;
import io.keelson.engine.block.LostBlocks;
import io.keelson.engine.block.RegionCopy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;

/// The replicas' copies of one region, and what follows from them. It is pure.
///
/// @param byReplica the primary first; a replica that has no data in the region is there with no block present
record Copies(long index, Geometry geometry, Map<String, RegionCopy> byReplica) {
    static Copies of(long index, Geometry geometry, Map<String, Inspection> inspections) {
        var none = geometry.emptyCopy(index, false);
        var copies = new LinkedHashMap<String, RegionCopy>();
        inspections.forEach((replica, inspection) ->
                copies.put(replica, inspection.region(index).orElse(none)));
        return new Copies(index, geometry, copies);
    }

    long damagedIn(String replica) {
        RegionCopy copy = byReplica.get(replica);
        return copy == null ? 0 : copy.damaged();
    }

    long damagedAnywhere() {
        return union(RegionCopy::damaged);
    }

    long presentAnywhere() {
        return union(RegionCopy::present);
    }

    /// For each block, the data that most stored checksums vouch for, if any does. So good data beside a rotten
    /// checksum is saved by the checksum beside another replica's rotten data.
    RegionCopy best() {
        var best = geometry.emptyCopy(index, true);
        long found = Blocks.select(presentAnywhere(), block -> takeBest(block, best));
        return new RegionCopy(index, found, 0, best.checksums(), best.data());
    }

    /// A block that passes its checksum on every side, and is not the same on all.
    ///
    /// @param outvoted a replica outside the largest group that agrees; the primary's group wins a tie
    /// @param agreeing the size of that group
    record Difference(long block, String outvoted, int agreeing, int answered) {}

    Optional<Difference> firstDifference(long ignored) {
        long differing = Blocks.select(
                presentAnywhere() & ~ignored, block -> groups(block).size() > 1);
        if (differing == 0) {
            return Optional.empty();
        }
        int block = Long.numberOfTrailingZeros(differing);
        List<List<String>> groups = groups(block).stream()
                .sorted(Comparator.<List<String>>comparingInt(List::size).reversed())
                .toList();
        String outvoted = groups.getLast().getLast();
        int agreeing = groups.getFirst().size();
        return Optional.of(new Difference(geometry.firstBlock(index) + block, outvoted, agreeing, byReplica.size()));
    }

    private Collection<List<String>> groups(int block) {
        var groups = new LinkedHashMap<Integer, List<String>>();
        byReplica.forEach((replica, copy) -> {
            if (!has(copy.damaged(), block)) {
                int checksum = has(copy.present(), block) ? copy.checksums()[block] : LostBlocks.ZEROS;
                groups.computeIfAbsent(checksum, _ -> new ArrayList<>()).add(replica);
            }
        });
        return groups.values();
    }

    private boolean takeBest(int block, RegionCopy best) {
        List<RegionCopy> holders = byReplica.values().stream()
                .filter(copy -> has(copy.present(), block) && copy.data().length > 0)
                .toList();
        long mostVotes = 0;
        for (RegionCopy candidate : holders) {
            int actual = candidate.actualChecksum(block);
            long votes = holders.stream()
                    .filter(copy -> copy.checksums()[block] == actual)
                    .count();
            if (votes > mostVotes) {
                mostVotes = votes;
                best.block(block).put(candidate.block(block));
                best.checksums()[block] = actual;
            }
        }
        return mostVotes > 0;
    }

    private long union(ToLongFunction<RegionCopy> blocks) {
        return byReplica.values().stream().mapToLong(blocks).reduce(0, (left, right) -> left | right);
    }

    private static boolean has(long blocks, int block) {
        return (blocks >>> block & 1) == 1;
    }
}
