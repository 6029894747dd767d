package io.keelson.e2e.kubelets;

import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.system.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/// What volumes leave on a cluster.
final class Leftovers {
    private Leftovers() {}

    /// Also waits for Keelson to be whole again, which the next test relies on.
    static void awaitNone(Installation keelson) {
        keelson.awaitRunning();
        try {
            keelson.user()
                    .await(
                            "nothing to be left",
                            () -> resources(keelson).isEmpty()
                                    && onNodes(keelson).isEmpty());
        } catch (Failure failure) {
            throw new AssertionError("Left behind: " + resources(keelson) + " " + onNodes(keelson), failure);
        }
    }

    static List<String> mounts(Cluster cluster, String node) {
        return cluster.on(node, "cat", "/proc/1/mounts")
                .lines()
                .filter(mount -> mount.matches(".*(csi.keelson.io|kubernetes.io.csi).*"))
                .toList();
    }

    private static List<String> resources(Installation keelson) {
        return keelson.user().list("pods,pvc,pv,volumeattachments,kvol,krep,kses,ksnap").stream()
                .map(resource -> resource.text("/kind") + "/" + resource.name())
                .toList();
    }

    private static List<String> onNodes(Installation keelson) {
        Cluster cluster = keelson.cluster();
        var found = new ArrayList<>(cluster.loopDevices());
        for (String node : Cluster.NODES) {
            Stream.concat(mounts(cluster, node).stream(), files(cluster, node))
                    .forEach(each -> found.add(node + ":" + each));
        }
        return found;
    }

    /// All that is in Keelson's directories, but for what an agent has with no volume, such as spare log segments.
    private static Stream<String> files(Cluster cluster, String node) {
        String script = "find /var/lib/keelson /run/keelson /var/lib/kubelet/plugins/csi.keelson.io"
                + " /var/lib/kubelet/plugins/kubernetes.io/csi ! -type d 2>/dev/null; true";
        return cluster.on(node, "sh", "-c", script)
                .lines()
                .filter(
                        file -> !file.matches(
                                ".*/(disk-id|disks\\.json|node\\.key|peers|probe|reserve|segments/\\d+|(agent|csi|fuse|mounter)\\.sock|[^/]*\\.lock)"));
    }
}
