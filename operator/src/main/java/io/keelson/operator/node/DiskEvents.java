package io.keelson.operator.node;

import io.keelson.crds.Condition;
import io.keelson.crds.StorageNode;
import io.keelson.operator.controller.Events;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Raises an event when a StorageNode's conditions say something new about its disks.
public record DiskEvents(Events events) {
    public void nodeChanged(@Nullable StorageNode before, StorageNode node) {
        List<Condition> earlier =
                before == null ? List.of() : before.statusOrEmpty().conditions();
        // Each new trouble, and the end of one.
        Stream.of(StorageNode.DISKS_USABLE, StorageNode.DISKS_HAVE_ROOM)
                .flatMap(type -> Condition.find(node.statusOrEmpty().conditions(), type).stream())
                .filter(now -> Condition.find(earlier, now.type())
                        .map(was -> !was.message().equals(now.message()))
                        .orElse(!now.holds()))
                .forEach(condition -> events.raise(node, !condition.holds(), condition.reason(), condition.message()));
    }
}
