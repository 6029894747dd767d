package io.keelson.cli.doctor;

import com.fasterxml.jackson.databind.JsonNode;
import io.keelson.cli.base.Resources;
import io.keelson.cli.doctor.Finding.Check;
import io.keelson.crds.Definitions;
import io.keelson.crds.Scrub;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// The checks that are of no one StorageNode.
record ClusterChecks(Examination facts) {
    private static final String CLUSTER = "cluster";

    List<Finding> findings() {
        return Stream.of(
                        Stream.of(operator()),
                        versions(),
                        access(),
                        missingAgents(),
                        strayStores(),
                        facts.volumes().stream().flatMap(ClusterChecks::ofVolume))
                .flatMap(Function.identity())
                .toList();
    }

    private Finding operator() {
        var check = new Check("operator", "running");
        Optional<OwnPod> stopped =
                facts.podsOf("operator").stream().filter(pod -> !pod.isReady()).findFirst();
        String trouble = stopped.map(pod -> " " + pod.trouble()).orElse("");
        String fix = "Start the operator. " + stopped.map(OwnPod::howToLook).orElse("Its log says why it stopped.");
        if (facts.liveness().isEmpty()) {
            return check.skipped("Its Lease may not be read.");
        } else if (!facts.liveness().get().operatorRuns()) {
            return check.problem(
                    "No operator is running. I/O goes on, but nothing fails over and no status changes." + trouble,
                    fix);
        }
        return stopped.isEmpty()
                ? check.ok("The operator is running.")
                : check.warning("One of the operators is not running." + trouble, fix);
    }

    private Stream<Finding> versions() {
        var check = new Check(CLUSTER, "version");
        var findings = new ArrayList<Finding>();
        if (facts.schemaRevision() > Definitions.REVISION) {
            findings.add(check.warning("The cluster's Keelson is newer than this plugin.", "Upgrade the plugin."));
        } else if (facts.schemaRevision() < Definitions.REVISION) {
            findings.add(check.warning(
                    "The cluster's Keelson is older than this plugin, so some verbs may not work.",
                    "Upgrade the chart."));
        }
        Set<String> images = Stream.concat(facts.podsOf("agent").stream(), facts.podsOf("operator").stream())
                .map(OwnPod::image)
                .collect(Collectors.toCollection(TreeSet::new));
        if (images.size() > 1) {
            findings.add(check.warning(
                    "The pods run different images: " + String.join(", ", images) + ".", "Let the upgrade finish."));
        }
        return findings.stream();
    }

    private Stream<Finding> access() {
        return facts.unread().isEmpty()
                ? Stream.of()
                : Stream.of(new Check(CLUSTER, "access")
                        .warning(
                                "Some checks were left out, since you may not " + String.join(", ", facts.unread())
                                        + ".",
                                "Run this as an administrator."));
    }

    /// An agent that cannot start makes no StorageNode. Its pod has the reason: a lock, a directory or a module.
    private Stream<Finding> missingAgents() {
        Set<String> known = facts.nodes().stream().map(Resources::name).collect(Collectors.toSet());
        var byNode = new TreeMap<String, Finding>();
        for (JsonNode host : facts.hosts()) {
            String name = Examination.nameOf(host);
            byNode.put(
                    name,
                    new Check("node/" + name, "agent")
                            .warning(
                                    "The node has no agent, so pods on it get no volumes.",
                                    "If they should, change the chart's agent.nodeSelector or agent.tolerations."));
        }
        facts.podsOf("agent").stream()
                .filter(pod -> !pod.node().isEmpty())
                .forEach(pod -> byNode.put(
                        pod.node(),
                        new Check("node/" + pod.node(), "agent")
                                .problem("The agent has not started. " + pod.trouble(), pod.howToLook())));
        byNode.keySet().removeAll(known);
        Stream<Finding> none = known.isEmpty()
                ? Stream.of(new Check(CLUSTER, "agents")
                        .problem("No agent has ever run.", "Check the DaemonSet keelson-agent, and its pods."))
                : Stream.of();
        return Stream.concat(none, byNode.values().stream());
    }

    /// With the Volumes lost, nothing else would be amiss.
    private Stream<Finding> strayStores() {
        long strays = Resources.countLost(facts.volumes(), facts.nodes());
        return strays == 0
                ? Stream.of()
                : Stream.of(new Check(CLUSTER, "stores")
                        .warning(
                                "Volumes that have stores on the nodes, and no Volume: " + strays + ".",
                                "kubectl keelson recover brings them back."));
    }

    private static Stream<Finding> ofVolume(Volume volume) {
        String name = Resources.name(volume);
        var health = new Check("volume/" + name, "health");
        String more = "kubectl keelson status " + name + " shows each replica.";
        String obstacles = String.join(" ", Resources.obstacles(volume));
        var findings = new ArrayList<Finding>();
        if (Resources.outage(volume).isPresent() && Resources.phase(volume) == VolumeStatus.Phase.Unavailable) {
            findings.add(health.problem(obstacles, "Bring back what it waits for. " + more));
        } else if (Resources.phase(volume) == VolumeStatus.Phase.Degraded) {
            String message = (Resources.explanation(volume) + " " + obstacles).strip();
            findings.add(
                    obstacles.isEmpty()
                            ? health.warning(message, "It heals by itself once the nodes are well. " + more)
                            : health.problem(message, more));
        } else if (!obstacles.isEmpty()) {
            findings.add(health.warning(obstacles, more));
        }
        Resources.lastScrub(volume)
                .filter(scrub -> scrub.result() == Scrub.Result.Damaged)
                .ifPresent(scrub -> findings.add(new Check("volume/" + name, "data")
                        .problem(
                                scrub.message(),
                                "Restore the damaged files from a backup, then run kubectl keelson verify " + name)));
        return findings.stream();
    }
}
