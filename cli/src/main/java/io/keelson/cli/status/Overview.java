package io.keelson.cli.status;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.authority.Authority;
import io.keelson.cli.base.Resources;
import io.keelson.crds.Session;
import io.keelson.crds.StorageNode;
import io.keelson.crds.Volume;
import io.keelson.kube.objects.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// The whole cluster at a glance. Its fields are those of `-o json`.
///
/// @param nodes absent if they may not be read
record Overview(
        String summary, @Nullable String warning, @Nullable List<NodeLine> nodes, List<VolumeLine> volumes) {
    private static final int MOST_UNTROUBLED = 20;

    static Overview of(
            List<Volume> volumes, Optional<List<StorageNode>> nodes, List<Session> sessions, @Nullable String warning) {
        Map<String, List<Session>> byVolume = sessions.stream()
                .collect(Collectors.groupingBy(session -> session.getSpec().volume()));
        List<VolumeLine> volumeLines = volumes.stream()
                .map(volume -> VolumeLine.of(volume, byVolume.getOrDefault(nameOf(volume), List.of())))
                .sorted(VolumeLine.WORST_FIRST)
                .toList();
        Map<String, Long> replicas = volumes.stream()
                .flatMap(volume -> volume.authority().stream())
                .flatMap(authority -> authority.members().stream())
                .collect(Collectors.groupingBy(Authority.Member::node, Collectors.counting()));
        Optional<List<NodeLine>> nodeLines = nodes.map(known -> known.stream()
                .map(node -> NodeLine.of(node, replicas.getOrDefault(nameOf(node), 0L)))
                .sorted(NodeLine.WORST_FIRST)
                .toList());
        long lost = Resources.countLost(volumes, nodes.orElse(List.of()));
        String summary = "Volumes: " + summarize(volumeLines) + "."
                + nodeLines.map(Overview::capacity).orElse("")
                + (lost == 0 ? "" : " Lost volumes on the nodes: " + lost + "; see kubectl keelson recover.");
        return new Overview(summary, warning, nodeLines.orElse(null), volumeLines);
    }

    private static String summarize(List<VolumeLine> volumes) {
        Map<VolumeLine.Trouble, Long> counts = volumes.stream()
                .collect(Collectors.groupingBy(VolumeLine::trouble, TreeMap::new, Collectors.counting()));
        var words = new StringJoiner(", ").setEmptyValue("none");
        counts.forEach((trouble, count) -> words.add(count + " " + trouble.words()));
        return words.toString();
    }

    private static String capacity(List<NodeLine> nodes) {
        List<NodeLine> ready = nodes.stream().filter(NodeLine::ready).toList();
        long free = ready.stream().mapToLong(NodeLine::freeBytes).sum();
        long capacity = ready.stream().mapToLong(NodeLine::capacityBytes).sum();
        return " Nodes: %d of %d ready, with %s free of %s."
                .formatted(ready.size(), nodes.size(), Sizes.format(free), Sizes.format(capacity));
    }

    /// @param brief whether to leave out most of the volumes that need no attention
    String text(boolean brief, boolean wide) {
        var parts = new ArrayList<String>();
        parts.add((warning == null ? "" : "WARNING: " + warning + "\n") + summary + "\n");
        if (nodes != null && !nodes.isEmpty()) {
            parts.add(NodeLine.table(nodes, wide)
                    + nodes.stream()
                            .flatMap(node -> node.maintenance().stream().map(note -> node.name() + ": " + note + "\n"))
                            .collect(Collectors.joining()));
        }
        long troubled = volumes.stream()
                .filter(volume -> volume.trouble() != VolumeLine.Trouble.NONE)
                .count();
        int shown = (int) Math.min(volumes.size(), brief ? troubled + MOST_UNTROUBLED : Long.MAX_VALUE);
        if (shown > 0) {
            String more = "And %d more that are healthy: --all lists them.\n".formatted(volumes.size() - shown);
            parts.add(VolumeLine.table(volumes.subList(0, shown), wide) + (shown < volumes.size() ? more : ""));
        }
        if (troubled > 0) {
            parts.add("kubectl keelson status %s says more, and kubectl keelson doctor names the fix.\n"
                    .formatted(volumes.getFirst().name()));
        }
        return String.join("\n", parts);
    }
}
