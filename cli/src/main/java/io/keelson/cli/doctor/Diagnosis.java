package io.keelson.cli.doctor;

import io.keelson.cli.base.Table;
import io.keelson.cli.doctor.Finding.Level;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/// The answer of `doctor`. Its fields are those of `-o json`.
///
/// @param findings worst first, and causes before the volumes that suffer from them
record Diagnosis(boolean healthy, long problems, long warnings, List<Finding> findings) {
    /// One lost node makes a finding for each of its volumes.
    private static final int MOST_ABOUT_VOLUMES = 10;

    private static final String NODE = "node/";

    static Diagnosis of(ClusterFacts facts) {
        var findings = new ArrayList<Finding>();
        new ClusterChecks(facts, findings).run();
        facts.nodes().forEach(node -> new NodeChecks(facts, node, findings).run());
        findings.sort(Comparator.comparing(Finding::level).thenComparing(Diagnosis::isAboutVolume));
        return of(findings);
    }

    private static Diagnosis of(List<Finding> findings) {
        long problems = count(findings, Level.Problem);
        return new Diagnosis(problems == 0, problems, count(findings, Level.Warning), findings);
    }

    private static long count(List<Finding> findings, Level level) {
        return findings.stream().filter(finding -> finding.level() == level).count();
    }

    private static boolean isAboutVolume(Finding finding) {
        return finding.subject().startsWith("volume/");
    }

    Diagnosis about(String subject) {
        return of(findings.stream()
                .filter(finding -> finding.subject().equals(subject))
                .toList());
    }

    /// @param whole whether to spell out every finding, those that are fine too
    String text(boolean whole) {
        var text = new StringBuilder(grid().toString()).append('\n');
        int aboutVolumes = 0;
        for (Finding finding : findings) {
            boolean wanted = finding.fix() != null || finding.subject().equals("operator");
            if (whole || (wanted && (!isAboutVolume(finding) || ++aboutVolumes <= MOST_ABOUT_VOLUMES))) {
                text.append("%s: %s, %s: %s\n"
                        .formatted(finding.level(), finding.subject(), finding.check(), finding.message()));
                if (finding.fix() != null) {
                    text.append("  Fix: ").append(finding.fix()).append('\n');
                }
            }
        }
        if (aboutVolumes > MOST_ABOUT_VOLUMES) {
            text.append(
                    "And %d more about volumes: -o wide lists them.\n".formatted(aboutVolumes - MOST_ABOUT_VOLUMES));
        }
        return text + "\n" + (healthy ? "All is well" : "Problems: " + problems)
                + (warnings == 0 ? "." : ". Warnings: " + warnings + ".");
    }

    /// A line for each node, with the worst result of each check.
    private Table grid() {
        var levels = new TreeMap<String, Map<String, String>>();
        for (Finding finding : findings) {
            if (finding.subject().startsWith(NODE)) {
                String node = finding.subject().substring(NODE.length());
                Level level = finding.level();
                String cell = level == Level.Skipped ? "" : level.name();
                levels.computeIfAbsent(node, _ -> new HashMap<>()).putIfAbsent(finding.check(), cell);
            }
        }
        var nodes = List.copyOf(levels.entrySet());
        Table table = new Table().column("NODE", nodes, Map.Entry::getKey);
        for (String check : NodeChecks.NAMES) {
            String heading = check.toUpperCase(Locale.ROOT);
            table.column(heading, nodes, node -> node.getValue().get(check));
        }
        return table;
    }
}
