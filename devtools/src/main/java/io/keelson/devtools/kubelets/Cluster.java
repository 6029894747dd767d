package io.keelson.devtools.kubelets;

import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/// A control plane and three nodes that can be made to fail. Closing it removes everything that it made.
public interface Cluster extends AutoCloseable {
    List<String> NODES = List.of("node1", "node2", "node3");

    /// How long a node may be silent before Kubernetes calls it NotReady.
    Duration NODE_GRACE_PERIOD = Duration.ofSeconds(16);

    /// `kubectl` or `helm`, as the cluster's administrator.
    Command tool(String program);

    /// Runs a command as root on a node, also on one that is unplugged, and returns its output.
    String on(String node, String... command);

    /// Imports images into every node.
    void load(Path... images);

    /// Whether a node runs under emulation, where all takes ten times as long.
    default boolean isEmulated() {
        return false;
    }

    /// After how long a wait is taken for one that would never end.
    default Duration timeout() {
        return isEmulated() ? Duration.ofMinutes(10) : Await.LIMIT;
    }

    /// Ends a node with no shutdown. Its peers meet silence.
    void kill(String node);

    /// Returns when its kubelet runs.
    void start(String node);

    /// Cuts a node off from the others and from the control plane. It goes on running.
    void unplug(String node);

    void plug(String node);

    /// The loop devices that the nodes hold.
    Set<String> loopDevices();

    @Override
    void close();
}
