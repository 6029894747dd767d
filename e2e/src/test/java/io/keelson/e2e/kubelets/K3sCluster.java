package io.keelson.e2e.kubelets;

import static java.util.Objects.requireNonNull;

import com.github.dockerjava.api.model.Bind;
import com.github.dockerjava.api.model.Network.Ipam;
import com.github.dockerjava.api.model.Volume;
import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.Container;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.k3s.K3sContainer;
import org.testcontainers.lifecycle.Startables;
import org.testcontainers.utility.DockerImageName;
import org.testcontainers.utility.MountableFile;

/// A k3s server and three k3s agents in Docker containers.
final class K3sCluster implements Cluster {
    private static final DockerImageName IMAGE = DockerImageName.parse("rancher/k3s:v1.34.1-k3s1");

    /// Fixed addresses, since Docker would deal them out anew to nodes that start in another order.
    private static final String SUBNET = "10.77.0.";

    /// Shared mounts let the kubelet see what the agent mounts. k3s must be the first process to set up cgroup v2.
    private static final String START_AGENT =
            "mount --make-rshared / && exec /bin/k3s agent --kubelet-arg=config=/etc/kubelet.yaml";

    private static final String KUBELET_CONFIGURATION = """
            apiVersion: kubelet.config.k8s.io/v1beta1
            kind: KubeletConfiguration
            nodeLeaseDurationSeconds: %d
            imageGCHighThresholdPercent: 100
            """.formatted(NODE_GRACE_PERIOD.toSeconds());

    private final String token = UUID.randomUUID().toString();
    private final Network network = Network.builder()
            .createNetworkCmdModifier(
                    command -> command.withIpam(new Ipam().withConfig(new Ipam.Config().withSubnet(SUBNET + "0/24"))))
            .build();
    private final K3sContainer server = server();
    private final Map<String, GenericContainer<?>> agents = new LinkedHashMap<>();
    private final Path kubeconfig = Folders.unchecked(() -> Files.createTempFile("keelson", ".kubeconfig"));

    K3sCluster() {
        try {
            server.start();
            Folders.write(kubeconfig, server.getKubeConfigYaml());
            NODES.forEach(node -> agents.put(node, agent(node)));
            Startables.deepStart(agents.values()).join();
            NODES.forEach(this::awaitKubelet);
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    static Optional<String> obstacle() {
        boolean named = System.getenv("DOCKER_HOST") != null || Files.exists(Path.of("/var/run/docker.sock"));
        return named && DockerClientFactory.instance().isDockerAvailable()
                ? Optional.empty()
                : Optional.of("k3s: no Docker engine answers.");
    }

    @Override
    public Command tool(String program) {
        return Command.of(program).withVariable("KUBECONFIG", kubeconfig);
    }

    @Override
    public String on(String node, String... command) {
        try {
            Container.ExecResult result = container(node).execInContainer(command);
            if (result.getExitCode() != 0) {
                throw new Failure("%s failed on %s: %s".formatted(List.of(command), node, result.getStderr()));
            }
            return result.getStdout().strip();
        } catch (IOException | InterruptedException failure) {
            throw new Failure("Cannot run a command on " + node + ".", failure);
        }
    }

    @Override
    public void load(Path... images) {
        for (String node : NODES) {
            for (Path image : images) {
                container(node).copyFileToContainer(MountableFile.forHostPath(image), "/image.tar");
                on(node, "ctr", "--namespace=k8s.io", "images", "import", "/image.tar");
            }
        }
    }

    /// Through Docker, since Testcontainers' own `stop` would remove the node's disk.
    @Override
    public void kill(String node) {
        unplug(node);
        server.getDockerClient()
                .killContainerCmd(container(node).getContainerId())
                .exec();
        Await.until(node + " to stop", () -> !container(node).isRunning());
    }

    @Override
    public void start(String node) {
        server.getDockerClient()
                .startContainerCmd(container(node).getContainerId())
                .exec();
        awaitKubelet(node);
    }

    @Override
    public void unplug(String node) {
        dropPackets(node, "-I");
    }

    @Override
    public void plug(String node) {
        dropPackets(node, "-D");
    }

    /// Those of Docker's whole machine.
    @Override
    public Set<String> loopDevices() {
        String listing = on(NODES.getFirst(), "sh", "-c", "ls -d /sys/block/loop*/loop 2>/dev/null; true");
        return listing.lines().collect(Collectors.toSet());
    }

    @Override
    public void close() {

        agents.values().forEach(GenericContainer::stop);
        server.stop();
        network.close();
        Folders.delete(kubeconfig);
    }

    /// Its own kubelet stays, since `K3sContainer` waits for a line that it causes, but a taint keeps pods off it.
    private K3sContainer server() {
        var container = new K3sContainer(IMAGE);
        return container
                .withNetwork(network)
                .withEnv("K3S_TOKEN", token)
                .withCreateContainerCmdModifier(command -> command.withIpv4Address(SUBNET + "10"))
                .withStartupTimeout(Await.LIMIT)
                .withCommand(
                        "server",
                        "--tls-san=" + container.getHost(),
                        "--disable=traefik,servicelb,metrics-server,local-storage,coredns",
                        "--node-taint=CriticalAddonsOnly=true:NoExecute",
                        "--kubelet-arg=config=/etc/kubelet.yaml",
                        "--kube-controller-manager-arg=node-monitor-period=2s",
                        "--kube-controller-manager-arg=node-monitor-grace-period=%ds"
                                .formatted(NODE_GRACE_PERIOD.toSeconds()))
                .withCopyToContainer(Transferable.of(KUBELET_CONFIGURATION), "/etc/kubelet.yaml");
    }

    /// It gets the machine's `/dev`, since a container's own copy never shows a loop device that is added later.
    private GenericContainer<?> agent(String node) {
        return new GenericContainer<>(IMAGE)
                .withNetwork(network)
                .withPrivilegedMode(true)
                .withTmpFs(Map.of("/run", "rw,exec", "/var/run", "rw,exec"))
                .withEnv(Map.of("K3S_URL", "https://" + SUBNET + "10:6443", "K3S_TOKEN", token))
                .withCopyToContainer(Transferable.of(KUBELET_CONFIGURATION), "/etc/kubelet.yaml")
                .withCreateContainerCmdModifier(command -> command.withHostName(node)
                        .withIpv4Address(SUBNET + (11 + NODES.indexOf(node)))
                        .withEntrypoint("/bin/sh", "-c")
                        .withCmd(START_AGENT)
                        .getHostConfig()
                        .withBinds(new Bind("/dev", new Volume("/dev"))));
    }

    private GenericContainer<?> container(String node) {
        return requireNonNull(agents.get(node), node);
    }

    private void dropPackets(String node, String action) {
        on(node, "iptables", "-w", "-t", "mangle", action, "PREROUTING", "-i", "eth0", "-j", "DROP");
        on(node, "iptables", "-w", "-t", "mangle", action, "POSTROUTING", "-o", "eth0", "-j", "DROP");
    }

    private void awaitKubelet(String node) {
        var kubectl = new Kubectl(this, "default");
        Command health = kubectl.command("get", "--raw", "/api/v1/nodes/" + node + "/proxy/healthz");
        kubectl.await("the kubelet of " + node, () -> health.attempt().status() == 0);
    }
}
