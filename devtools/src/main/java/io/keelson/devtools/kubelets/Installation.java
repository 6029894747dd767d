package io.keelson.devtools.kubelets;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/// Keelson's Helm release.
public record Installation(Cluster cluster, Packages packages) {
    public static final String NAMESPACE = "keelson-system";

    /// Loads the images, and installs the chart with its default values.
    public void setUp() {
        cluster.load(packages.image());
        startInstall();
        cluster.load(packages.workloadImage());
        awaitRunning();
    }

    public Kubectl system() {
        return new Kubectl(cluster, NAMESPACE);
    }

    public Kubectl user() {
        return new Kubectl(cluster, "default");
    }

    public void install(String... options) {
        startInstall(options);
        awaitRunning();
    }

    /// Returns when every agent, mounter and operator has been replaced, if the options change them.
    public void upgrade(String... options) {
        helm("upgrade", "keelson", packages.chart()).withAll(List.of(options)).run();
        system().run(
                        "rollout",
                        "status",
                        "daemonset,deployment",
                        "--timeout=" + (cluster.isEmulated() ? "25m" : "5m"),
                        "--selector=app.kubernetes.io/component in (agent,mounter,operator)");
    }

    public void uninstall() {
        helm("uninstall", "keelson").run();
        system().await(
                        "Keelson's pods to end",
                        () -> pods("agent").isEmpty() && pods("operator").isEmpty());
    }

    public List<Resource> pods(String component) {
        return system().list("pods", "--selector=app.kubernetes.io/component=" + component);
    }

    public Resource agentOn(String node) {
        return pods("agent").stream()
                .filter(pod -> Kubectl.nodeOf(pod).equals(node))
                .findFirst()
                .orElseThrow(() -> new Failure("There is no agent on " + node + "."));
    }

    /// Sends SIGKILL, and returns when the kubelet has started it again.
    public void killAgent(String node) {
        String containerId = "/status/containerStatuses/0/containerID";
        String container = agentOn(node).text(containerId);
        cluster.on(
                node, "ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=KILL", container.replaceAll(".*/", ""));
        system().await(
                        "the agent to start again",
                        () -> !agentOn(node).text(containerId).equals(container));
    }

    /// The Volume behind a claim, once all its replicas are in sync.
    public Resource awaitHealthyVolume(String claim) {
        String name = user().get("pvc", claim).text("/spec/volumeName");
        return user().awaitOne(
                        name + " to be healthy",
                        () -> Optional.of(user().get("kvol", name))
                                .filter(volume -> volume.phase().equals("Healthy")));
    }

    /// Until every node has an agent that the kubelet knows, and the operators are ready.
    public void awaitRunning() {
        int nodes = Cluster.NODES.size();
        system().await("the operators", () -> countReady(pods("operator")) == 2);
        system().await(
                        "the agents",
                        () -> countReady(pods("agent")) == nodes && countReady(system().list("knode")) == nodes);
        system().await(
                        "the kubelets to know the driver",
                        () -> system().list("csinodes").stream()
                                        .filter(node -> node.has("/spec/drivers"))
                                        .count()
                                == nodes);
    }

    /// Writes every resource, event and container log that can still be had into a directory.
    public void saveEvidence(Path directory) {
        String kinds = "nodes,pods,pvc,pv,volumeattachments,keelson";
        Folders.write(
                directory.resolve("resources.yaml"),
                user().command("get", kinds, "-A", "-o=yaml").attempt().output());
        Folders.write(
                directory.resolve("events"),
                user().command("events", "-A").attempt().output());
        for (String node : Cluster.NODES) {
            try {
                String script = "tail -n 500 /var/log/pods/*/*/*.log /var/log/kubelet.log; cat /proc/mounts"
                        + (cluster.isEmulated() ? "; ps; dmesg" : "");
                Folders.write(directory.resolve(node + ".log"), cluster.on(node, "sh", "-c", script));
            } catch (RuntimeException failure) {
                Folders.write(directory.resolve(node + ".log"), failure.toString());
            }
        }
    }

    private void startInstall(String... options) {
        helm("install", "keelson", packages.chart(), "--create-namespace")
                .withAll(List.of(options))
                .run();
    }

    private Command helm(Object... arguments) {
        return cluster.tool("helm").with("--namespace", NAMESPACE).with(arguments);
    }

    private static long countReady(List<Resource> resources) {
        return resources.stream()
                .filter(resource -> resource.is("Ready") && !resource.has("/metadata/deletionTimestamp"))
                .count();
    }
}
