package io.keelson.engine.simulation.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.keelson.authority.Authority;
import io.keelson.authority.Quorums;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/// Copies of the API server's content, each from the moment before an operator changed the authority. So many of
/// them hold facts that call for a decision: the answers to an election, or a proposal.
public final class Backups {
    private static final Pattern REVISION = Pattern.compile("\"revision\":(\\d+)");

    private final SimulatedCluster cluster;
    private final List<Resources> taken = new ArrayList<>();

    Backups(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    /// Returns the number of the new backup.
    public int take() {
        taken.add(cluster.api().list());
        return taken.size() - 1;
    }

    public void restore(int backup) {
        cluster.trace().note("the API server is restored to", taken.get(backup).volume);
        cluster.api().restore(taken.get(backup));
    }

    /// Restores any backup that the promise covers, if there is one.
    public void restoreAny() {
        List<Resources> covered = taken.stream().filter(this::isCovered).toList();
        if (!covered.isEmpty()) {
            restore(taken.indexOf(cluster.scheduler().pick(covered)));
        }
    }

    /// Stores cannot tell what none of them has kept. And replicas that have kept nothing since the backup must be
    /// too few to go on by themselves, since they may be all that the operator hears from.
    private boolean isCovered(Resources backup) {
        Authority old = backup.volume.authority();
        if (old == null || old.epoch() == 0 || backup.volume.spec().salvage() != null) {
            return false;
        }
        List<String> nodes = old.members().stream().map(Authority.Member::node).toList();
        List<String> unaware =
                nodes.stream().filter(node -> keptOn(node) <= old.revision()).toList();
        long latest = cluster.api().authority().revision();
        return nodes.stream().anyMatch(node -> keptOn(node) == latest)
                && unaware.size() < Quorums.fence(old.voters().size())
                && (old.primary() == null || !unaware.contains(old.primary().node()));
    }

    /// The second slot of a superblock is written once the first is durable.
    private long keptOn(String node) {
        var disk = cluster.machine(node).disk();
        return disk.files("stores").stream()
                .filter(path -> path.startsWith("stores/demo-") && path.endsWith("superblock.1"))
                .flatMap(path -> REVISION.matcher(new String(disk.content(path), ISO_8859_1))
                        .results()
                        .limit(1))
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .max()
                .orElse(0);
    }
}
