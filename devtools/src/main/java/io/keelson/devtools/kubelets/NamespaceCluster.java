package io.keelson.devtools.kubelets;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.system.Command;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/// Three kubelets in namespaces of this machine, made by the scripts in `devtools/kubelets`. They take the cluster down
/// themselves if this process is killed.
public final class NamespaceCluster implements Cluster {
    /// The node that can be a virtual machine.
    public static final String VIRTUAL_NODE = "node3";

    private static final Command SCRIPT = Command.of(Build.root().resolve("devtools/kubelets/cluster.sh"));
    private final Command script;
    private final boolean emulated;

    private NamespaceCluster(String directory, boolean emulated) {
        this.script = SCRIPT.withVariable("KEELSON_KUBELETS", directory);
        this.emulated = emulated;
    }

    public static NamespaceCluster up() {
        return up(false);
    }

    /// [#VIRTUAL_NODE] stays off until images are loaded.
    public static NamespaceCluster upWithVirtualNode() {
        return up(true);
    }

    private static NamespaceCluster up(boolean emulated) {
        var cluster = new NamespaceCluster(
                "/var/tmp/keelson-kubelets-" + UUID.randomUUID().toString().substring(0, 8), emulated);
        cluster.script
                .withAll(emulated ? List.of("up", "--virtual") : List.of("up"))
                .with(ProcessHandle.current().pid())
                .run();
        return cluster;
    }

    /// Why this machine cannot run one, if so.
    public static Optional<String> obstacle() {
        Command.Result check = SCRIPT.with("check").attempt();
        return check.status() == 0 ? Optional.empty() : Optional.of(check.output());
    }

    @Override
    public Command tool(String program) {
        return script.with("run", program);
    }

    @Override
    public String on(String node, String... command) {
        return script.with("on", node).withAll(List.of(command)).run();
    }

    @Override
    public void load(Path... images) {
        script.with("load").with((Object[]) images).run();
    }

    @Override
    public boolean isEmulated() {
        return emulated;
    }

    /// Shuts [#VIRTUAL_NODE] down as its init system would, and returns when its power is off.
    public void shutDownVirtualNode() {
        script.with("shutdown", VIRTUAL_NODE).run();
    }

    @Override
    public void kill(String node) {
        script.with("kill", node).run();
    }

    @Override
    public void start(String node) {
        script.with("start", node).run();
    }

    @Override
    public void unplug(String node) {
        script.with("unplug", node).run();
    }

    @Override
    public void plug(String node) {
        script.with("plug", node).run();
    }

    @Override
    public Set<String> loopDevices() {
        return NODES.stream()
                .flatMap(node -> script.with("loops", node).run().lines())
                .collect(Collectors.toSet());
    }

    @Override
    public void close() {
        script.with("down").run();
    }
}
