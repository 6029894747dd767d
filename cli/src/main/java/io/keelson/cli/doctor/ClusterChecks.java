package io.keelson.cli.doctor;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.cli.base.Documents;
import io.keelson.cli.base.Resources;
import io.keelson.cli.doctor.Finding.Check;
import io.keelson.crds.Definitions;
import io.keelson.crds.Scrub;
import io.keelson.crds.Volume;
import io.keelson.crds.VolumeStatus;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The checks that are of no one StorageNode.
record ClusterChecks(ClusterFacts facts, List<Finding> findings) {
    private static final String CLUSTER = "cluster";

    void run() {
        operator(check("operator", "running"));
        versions(check(CLUSTER, "version"));
        access(check(CLUSTER, "access"));
        missingAgents();
        strayStores(check(CLUSTER, "stores"));
        facts.volumes().forEach(this::volume);
    }

    private Check check(String subject, String name) {
        return new Check(subject, name, findings);
    }

    private void operator(Check check) {
        Optional<OwnPod> stopped =
                facts.podsOf("operator").stream().filter(pod -> !pod.isReady()).findFirst();
        String trouble = stopped.map(pod -> " " + pod.trouble()).orElse("");
        String fix = "Start the operator. " + stopped.map(OwnPod::howToLook).orElse("Its log says why it stopped.");
        if (facts.liveness().isEmpty()) {
            check.skipped("Its Lease may not be read.");
        } else if (!facts.liveness().get().operatorRuns()) {
            String effect = "No operator is running. I/O goes on, but nothing fails over and no status changes.";
            check.problem(effect + trouble, fix);
        } else if (stopped.isPresent()) {
            check.warning("One of the operators is not running." + trouble, fix);
        }
        check.ok("The operator is running.");
    }

    private void versions(Check check) {
        if (facts.schemaRevision() > Definitions.REVISION) {
            check.warning("The cluster's Keelson is newer than this plugin.", "Upgrade the plugin.");
        } else if (facts.schemaRevision() < Definitions.REVISION) {
            String message = "The cluster's Keelson is older than this plugin, so some verbs may not work.";
            check.warning(message, "Upgrade the chart.");
        }
        Set<String> images = Stream.concat(facts.podsOf("agent").stream(), facts.podsOf("operator").stream())
                .map(OwnPod::image)
                .collect(Collectors.toCollection(TreeSet::new));
        if (images.size() > 1) {
            check.warning(
                    "The pods run different images: " + String.join(", ", images) + ".", "Let the upgrade finish.");
        }
    }

    private void access(Check check) {
        if (!facts.unread().isEmpty()) {
            String message = "Some checks were left out, since you may not " + String.join(", ", facts.unread()) + ".";
            check.warning(message, "Run this as an administrator.");
        }
    }

    /// An agent that cannot start makes no StorageNode. Its pod has the reason: a lock, a directory or a module.
    private void missingAgents() {
        if (facts.nodes().isEmpty()) {
            check(CLUSTER, "agents")
                    .problem("No agent has ever run.", "Check the DaemonSet keelson-agent, and its pods.");
        }
        var podByNode = new TreeMap<String, @Nullable OwnPod>();
        facts.hosts().forEach(host -> podByNode.put(Documents.nameOf(host), null));
        facts.podsOf("agent").stream()
                .filter(pod -> !pod.node().isEmpty())
                .forEach(pod -> podByNode.put(pod.node(), pod));
        facts.nodes().forEach(node -> podByNode.remove(nameOf(node)));
        podByNode.forEach((node, pod) -> {
            Check check = check("node/" + node, "agent");
            if (pod != null) {
                check.problem("The agent has not started. " + pod.trouble(), pod.howToLook());
            } else {
                check.warning(
                        "The node has no agent, so pods on it get no volumes.",
                        "If they should, change the chart's agent.nodeSelector or agent.tolerations.");
            }
        });
    }

    /// With the Volumes lost, nothing else would be amiss.
    private void strayStores(Check check) {
        long strays = Resources.countLost(facts.volumes(), facts.nodes());
        if (strays > 0) {
            String message = "Volumes that have stores on the nodes, and no Volume: " + strays + ".";
            check.warning(message, "kubectl keelson recover brings them back.");
        }
    }

    private void volume(Volume volume) {
        String name = nameOf(volume);
        Check health = check("volume/" + name, "health");
        String more = "kubectl keelson status " + name + " shows each replica.";
        String obstacles = String.join(" ", Resources.obstacles(volume));
        String message = (Resources.explanation(volume) + " " + obstacles).strip();
        VolumeStatus.Phase phase = Resources.phase(volume);
        if (phase == VolumeStatus.Phase.Unavailable && Resources.outage(volume).isPresent()) {
            health.problem(obstacles, "Bring back what it waits for. " + more);
        } else if (phase == VolumeStatus.Phase.Degraded && obstacles.isEmpty()) {
            health.warning(message, "It heals by itself once the nodes are well. " + more);
        } else if (phase == VolumeStatus.Phase.Degraded) {
            health.problem(message, more);
        } else if (!obstacles.isEmpty()) {
            health.warning(obstacles, more);
        }
        String restore = "Restore the damaged files from a backup, then run kubectl keelson verify " + name;
        Resources.lastScrub(volume)
                .filter(scrub -> scrub.result() == Scrub.Result.Damaged)
                .ifPresent(scrub -> check("volume/" + name, "data").problem(scrub.message(), restore));
    }
}
