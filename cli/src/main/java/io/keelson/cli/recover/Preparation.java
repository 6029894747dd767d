package io.keelson.cli.recover;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.api.model.rbac.ClusterRole;
import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Terminal;
import io.keelson.cli.base.Waiting;
import io.keelson.crds.Definitions;
import io.keelson.crds.HeldVolume;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Metadata;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/// Gets the nodes to where they can say what they hold. Nothing here decides what is safe: it only spares a person an
/// answer that is out of date a moment later.
final class Preparation {
    private static final Duration LIMIT = Duration.ofMinutes(1);

    /// Agents find new CRDs within a second or two.
    private static final Duration QUIET = Duration.ofSeconds(3);

    private final Cluster cluster;
    private final Terminal terminal;
    private final Waiting waiting;
    private Map<String, List<String>> heard = Map.of();
    private long heardNanos = System.nanoTime();

    Preparation(Cluster cluster, Terminal terminal, Waiting waiting) {
        this.cluster = cluster;
        this.terminal = terminal;
        this.waiting = waiting;
    }

    void await(boolean dryRun) throws InterruptedException {
        terminal.note("Asking the nodes what they hold.");
        List<CustomResourceDefinition> definitions = Definitions.all();
        String pending =
                "Keelson's CRDs are still being deleted. If no operator runs, kubectl keelson release ends that.";
        waiting.untilTrue(LIMIT, () -> areServed(definitions, dryRun), () -> pending);
        String none = "No agent has registered. Check that their pods run.";
        String starting = "The nodes are still starting. See kubectl get knode, and run this again.";
        waiting.untilTrue(LIMIT, this::nodesAreQuiet, () -> heard.isEmpty() ? none : starting);
    }

    /// An operator installs the CRDs only when it starts.
    private boolean areServed(List<CustomResourceDefinition> definitions, boolean dryRun) {
        boolean served = true;
        for (CustomResourceDefinition ours : definitions) {
            CustomResourceDefinition live = cluster.client().resource(ours).get();
            if (live == null) {
                install(ours, dryRun);
            }
            served &= live != null && !live.isMarkedForDeletion() && Definitions.established(live);
        }
        return served;
    }

    private void install(CustomResourceDefinition definition, boolean dryRun) {
        if (cluster.find(ClusterRole.class, "keelson-operator").isEmpty()) {
            throw Exit.NO_ACCESS.because(
                    "Keelson is not installed in this cluster. Check --context, or install the chart with the data"
                            + " directories that it had.");
        }
        if (dryRun) {
            throw Exit.NO_ACCESS.because(
                    "Keelson's CRDs are missing, so no node can say what it holds. Restart the operator, which"
                            + " installs them, or run this without --dry-run.");
        }
        if (Api.unlessRaceLost(cluster.client().resource(definition)::create)) {
            terminal.note("Installed the CRD " + nameOf(definition) + ".");
        }
    }

    private boolean nodesAreQuiet() {
        List<StorageNode> nodes = cluster.list(StorageNode.class);
        Map<String, List<String>> now = nodes.stream()
                .filter(node -> node.statusOrEmpty().ready().isPresent())
                .collect(Collectors.toMap(
                        Metadata::nameOf,
                        node -> node.statusOrEmpty().heldVolumes().stream()
                                .map(HeldVolume::volumeId)
                                .toList()));
        if (now.isEmpty() || !now.equals(heard)) {
            heard = now;
            heardNanos = System.nanoTime();
        }
        return System.nanoTime() - heardNanos >= QUIET.toNanos();
    }
}
