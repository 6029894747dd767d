package io.keelson.cli.replicas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.keelson.cli.replicas.Evacuate.NodeUseChange;
import io.keelson.crds.NodeUse;
import io.keelson.crds.NodeUse.Mode;
import io.keelson.crds.StorageNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NodeUseChangeTest {
    private static StorageNode node(NodeUse use) {
        var node = StorageNode.of("n1", new StorageNode.Spec("", 1, "", null, new StorageNode.Versions(1, 1, 1), use));
        List<StorageNode.Disk> disks = List.of(disk("ab12", "/mnt/a"), disk("cd34", "/mnt/disk b"));
        node.setStatus(new StorageNode.Status(disks, null, null, null, null, null, null, null));
        return node;
    }

    private static StorageNode.Disk disk(String id, String path) {
        return new StorageNode.Disk(id, path, null, null, null, null, 0, 0, 0, 0, 0, 0, 0);
    }

    @Test
    void aDiskIsNamedByItsPathOrItsId() {
        var change = new NodeUseChange(Mode.Evacuate, List.of("AB12", "/mnt//disk b/"), false);

        assertThat(change.applyTo(node(null)).disks()).containsOnlyKeys("/mnt/a", "/mnt/disk b");
    }

    @Test
    void aDiskThatIsGoneCanBeOpenedAndThenNoOrderToDeleteIsLeft() {
        var before = new NodeUse(Mode.Open, Map.of("/mnt/gone", Mode.Evacuate), true);

        assertThat(new NodeUseChange(Mode.Open, List.of("/mnt/gone"), false).applyTo(node(before)))
                .isEqualTo(NodeUse.OPEN);
    }

    @Test
    void aFurtherEvacuationDeletesNothingUnlessItSaysSo() {
        StorageNode deleting = node(new NodeUse(Mode.Open, Map.of("/mnt/a", Mode.Evacuate), true));

        assertThat(new NodeUseChange(Mode.Evacuate, List.of(), false)
                        .applyTo(deleting)
                        .deleteStores())
                .isFalse();
    }

    @Test
    void oneDiskOfAClosedNodeCannotBeOpened() {
        StorageNode closed = node(new NodeUse(Mode.Closed, Map.of(), false));

        assertThatThrownBy(() -> new NodeUseChange(Mode.Open, List.of("/mnt/a"), false).applyTo(closed))
                .hasMessageContaining("All of n1 is closed");
    }
}
