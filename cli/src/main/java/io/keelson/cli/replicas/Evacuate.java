package io.keelson.cli.replicas;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.cli.base.Cluster;
import io.keelson.cli.base.Confirmation;
import io.keelson.cli.base.Exit;
import io.keelson.cli.base.Verb;
import io.keelson.cli.base.WaitFlag;
import io.keelson.cli.base.Waiting;
import io.keelson.crds.Maintenance.Evacuation;
import io.keelson.crds.Names;
import io.keelson.crds.NodeUse;
import io.keelson.crds.NodeUse.Mode;
import io.keelson.crds.Replica;
import io.keelson.crds.StorageNode;
import io.keelson.kube.Api;
import io.keelson.kube.objects.Metadata;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "evacuate",
        header = "Move all replicas off a node or a disk.",
        description = {
            "Closes it to new replicas, and moves those that it has, four at a time. Each stays in use until its"
                    + " replacement is in sync, so no volume loses redundancy.",
            "The request is recorded in the StorageNode's spec.use, and stands until it is undone."
        },
        footer = {
            "  kubectl keelson evacuate node-2",
            "  kubectl keelson evacuate node-2 --disk /mnt/a/keelson --delete-stores",
            "  kubectl keelson evacuate node-2 --close-only",
            "  kubectl keelson evacuate node-2 --undo"
        })
public final class Evacuate extends Verb {
    @Parameters(paramLabel = "NODE", description = "The node.")
    String name = "";

    @Option(names = "--disk", paramLabel = "PATH", description = "Only this data directory. It may be repeated.")
    List<String> disks = new ArrayList<>();

    @Option(names = "--close-only", description = "Place no new replica there, but move none.")
    boolean closeOnly;

    @Option(names = "--undo", description = "Open it again, and call off the moves that have not finished.")
    boolean undo;

    @Option(
            names = "--delete-stores",
            description = "Delete the node's evacuated stores, on any disk, once their replacements are in sync.")
    boolean deleteStores;

    @Mixin
    WaitFlag waitFlag = new WaitFlag();

    @Mixin
    Waiting waiting = new Waiting();

    @Mixin
    Confirmation confirmation = new Confirmation();

    /// @param retired the node's retired Replicas, whose stores it still keeps
    record Answer(String node, NodeUse use, List<String> retired) {}

    @Override
    protected Exit run() throws InterruptedException {
        if ((undo ? 1 : 0) + (closeOnly ? 1 : 0) + (deleteStores ? 1 : 0) > 1) {
            throw Exit.USAGE.because("Give only one of --undo, --close-only and --delete-stores.");
        }
        var change = new NodeUseChange(undo ? Mode.Open : closeOnly ? Mode.Closed : Mode.Evacuate, disks, deleteStores);
        StorageNode found = cluster().named(StorageNode.class, name);
        String subject = change.subject(found);
        if (deleteStores) {
            String question = "Delete the stores of all replicas that were or will be evacuated from %s, on any disk?"
                    .formatted(nameOf(found));
            confirmation.require(terminal(), question);
        }
        StorageNode node = record(found, change);
        if (waitFlag.isWanted() && change.mode() == Mode.Evacuate) {
            awaitEvacuation(node);
        } else if (waitFlag.isWanted()) {
            awaitStop(node);
        }
        List<String> retired = replicasOn(node).stream()
                .filter(replica -> replica.statusOrEmpty().phase() == Replica.Phase.Retired)
                .map(Metadata::nameOf)
                .toList();
        var answer = new Answer(nameOf(node), node.getSpec().useOrOpen(), retired);
        terminal().answer(answer, () -> outcome(change.mode(), subject, answer));
        return Exit.OK;
    }

    private StorageNode record(StorageNode found, NodeUseChange change) {
        Cluster.retryingConflicts(() -> {
            StorageNode node = cluster().refresh(found);
            NodeUse before = node.getSpec().useOrOpen();
            NodeUse after = change.applyTo(node);
            if (!after.equals(before)) {
                cluster().updateSpec(node, NodeUseChange.patch(before, after));
            }
            return after;
        });
        return cluster().refresh(found);
    }

    private void awaitEvacuation(StorageNode ordered) throws InterruptedException {
        StorageNode node;
        try (var watch = new EvacuationWatch(cluster(), terminal(), ordered)) {
            node = waiting.until(Duration.ZERO, watch::look, watch::pending);
        }
        // A node that is away deletes its stores when it is back.
        if (node.isReady() && node.getSpec().useOrOpen().deleteStores()) {
            waiting.untilTrue(
                    Duration.ofMinutes(2),
                    () -> replicasOn(node).stream().noneMatch(Replica::isMarkedForDeletion),
                    () -> "The replicas have been moved, but their stores are not all deleted yet.");
        }
    }

    /// Until no move is under way that the order has ended. Those of another disk go on.
    private void awaitStop(StorageNode ordered) throws InterruptedException {
        String pending = "No further move begins. One whose old replica is down goes on to its end.";
        waiting.untilTrue(Duration.ofMinutes(1), () -> hasStopped(cluster().refresh(ordered), ordered), () -> pending);
    }

    private static boolean hasStopped(StorageNode now, StorageNode ordered) {
        Evacuation left = now.statusOrEmpty().maintenanceOrNone().evacuation();
        boolean goesOn = ordered.getSpec().useOrOpen().disks().containsValue(Mode.Evacuate);
        long generation = ordered.getMetadata().getGeneration();
        return left == null || (goesOn && left.observedGeneration() >= generation);
    }

    private List<Replica> replicasOn(StorageNode node) {
        String label = Names.nodeLabel(nameOf(node));
        return Api.list(cluster().client().resources(Replica.class).withLabel(Names.NODE_LABEL, label));
    }

    private String outcome(Mode mode, String subject, Answer answer) {
        String kept = answer.retired().isEmpty() || answer.use().deleteStores()
                ? ""
                : "\nThe stores of the retired replicas are kept. Run this again with --delete-stores to free their space.";
        return switch (mode) {
            case Open -> subject + " is open to new replicas.";
            case Closed -> subject + " is closed to new replicas.";
            case Evacuate ->
                waitFlag.isWanted()
                        ? subject + " is evacuated, and stays closed until you run this with --undo." + kept
                        : subject + " is being evacuated.";
        };
    }

    /// What the command line asks of a node.
    ///
    /// @param disks as they were typed; none for the whole node
    record NodeUseChange(Mode mode, List<String> disks, boolean deleteStores) {
        NodeUse applyTo(StorageNode node) {
            NodeUse before = node.getSpec().useOrOpen();
            // No evacuation inherits an earlier order to delete, which was confirmed for less.
            boolean deleting = mode == Mode.Evacuate ? deleteStores : before.deleteStores();
            if (disks.isEmpty()) {
                return mode == Mode.Open ? NodeUse.OPEN : new NodeUse(mode, before.disks(), deleting);
            }
            if (before.node().compareTo(mode) > 0) {
                String state = before.node() == Mode.Closed ? "closed" : "being evacuated";
                throw Exit.REFUSED.because(
                        "All of %1$s is %2$s. Nothing was changed. Run kubectl keelson evacuate --undo %1$s first."
                                .formatted(nameOf(node), state));
            }
            var modes = new TreeMap<>(before.disks());
            disks.forEach(disk -> modes.put(pathOf(node, disk), mode));
            modes.values().removeIf(each -> each == Mode.Open);
            boolean evacuating = before.node() == Mode.Evacuate || modes.containsValue(Mode.Evacuate);
            return new NodeUse(before.node(), modes, evacuating && deleting);
        }

        String subject(StorageNode node) {
            List<String> paths =
                    disks.stream().map(disk -> pathOf(node, disk)).distinct().toList();
            return (paths.isEmpty() ? "" : String.join(" and ", paths) + " on ") + nameOf(node);
        }

        /// A merge patch, in which only a null takes something away.
        static Map<String, ?> patch(NodeUse before, NodeUse after) {
            var modes = new HashMap<String, @Nullable Mode>();
            before.disks().keySet().forEach(path -> modes.put(path, null));
            modes.putAll(after.disks());
            var use = Map.of("node", after.node(), "disks", modes, "deleteStores", after.deleteStores());
            return Collections.singletonMap("use", after.equals(NodeUse.OPEN) ? null : use);
        }

        /// By its path or its ID. One that the agent no longer has can still be opened again.
        private static String pathOf(StorageNode node, String typed) {
            List<StorageNode.Disk> known = node.statusOrEmpty().disks();
            String path = typed.replaceAll("/+", "/").replaceAll("(?<=.)/$", "");
            for (StorageNode.Disk disk : known) {
                if (disk.path().equals(path) || disk.id().equalsIgnoreCase(typed)) {
                    return disk.path();
                }
            }
            if (node.getSpec().useOrOpen().disks().containsKey(path)) {
                return path;
            }
            String paths = known.stream().map(StorageNode.Disk::path).collect(Collectors.joining(", "));
            throw Exit.NOT_FOUND.because("%s has no disk \"%s\". It has: %s.".formatted(nameOf(node), typed, paths));
        }
    }
}
