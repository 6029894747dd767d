package io.keelson.cli.evacuate;

import static io.keelson.kube.objects.Metadata.nameOf;

import io.keelson.cli.base.Exit;
import io.keelson.crds.NodeUse;
import io.keelson.crds.NodeUse.Mode;
import io.keelson.crds.StorageNode;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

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
        String name = nameOf(node);
        return disks.isEmpty()
                ? name
                : disks.stream().map(disk -> pathOf(node, disk)).distinct().collect(Collectors.joining(" and "))
                        + " on " + name;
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
