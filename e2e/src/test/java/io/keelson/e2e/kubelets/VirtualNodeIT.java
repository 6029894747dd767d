package io.keelson.e2e.kubelets;

import static io.keelson.devtools.kubelets.Kubectl.nodeOf;
import static io.keelson.e2e.kubelets.Writes.assertKept;
import static io.keelson.e2e.kubelets.Writes.assertOnlyPaused;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.kubelets.NamespaceCluster;
import io.keelson.devtools.kubelets.Writer;
import io.keelson.devtools.kubelets.Writer.Acknowledgement;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;

/// Claims on the kernel's nbd driver, under a kubelet in a virtual machine. The tests share one boot.
@Tag("long")
@Tag("virtual")
@ExtendWith(VirtualTestbed.class)
@TestMethodOrder(MethodOrderer.MethodName.class)
class VirtualNodeIT {
    private static final String NODE = VirtualNode.NAME;
    private static final String REPLICATED = "keelson";
    /// One replica, on the virtual node.
    private static final String SINGLE = "single";
    /// `PF_MEMALLOC_NOIO` and `PF_LOCAL_THROTTLE`, which `PR_SET_IO_FLUSHER` sets.
    private static final long IO_FLUSHER = 0x180000;

    private Installation keelson;
    private NamespaceCluster cluster;
    private Kubectl kubectl;
    private VirtualNode node;

    /// A writer and its first pod.
    private record Load(Writer writer, Resource pod, String volume) {
        List<Acknowledgement> awaitProgress() {
            return writer.awaitProgress(pod);
        }
    }

    @BeforeEach
    void use(Installation keelson) {
        this.keelson = keelson;
        this.cluster = (NamespaceCluster) keelson.cluster();
        this.kubectl = keelson.user();
        this.node = new VirtualNode(cluster);
        kubectl.apply("""
                {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: csi.keelson.io,
                  volumeBindingMode: WaitForFirstConsumer,
                  parameters: {replicas: "1", nodeSelector: kubernetes.io/hostname=%s}}""".formatted(SINGLE, NODE));
    }

    @Test
    void aNodeWithAReplicaAndADeviceRunsAtMostThreePods() {
        Load load = start("counted", NODE, REPLICATED);

        kubectl.await("the node's guard", () -> keelson.pods("guard").stream().anyMatch(VirtualNodeIT::isHere));

        assertThat(keelson.system().list("pods"))
                .filteredOn(VirtualNodeIT::isHere)
                .extracting(Resource::name)
                .hasSizeLessThanOrEqualTo(3);
        finish(load);
    }

    @Test
    void killingTheAgentOnlyPausesWrites() {
        Load load = start("steady", NODE, REPLICATED);

        keelson.killAgent(NODE);

        finish(load);
    }

    @Test
    void anUpgradeOnlyPausesWrites() {
        Load load = start("upgraded", NODE, REPLICATED);

        new Upgrading(keelson).toAnotherTag();

        finish(load);
    }

    @Test
    void aFailoverOnlyPausesWrites() {
        Load load = start("remote", NODE, REPLICATED);
        String replica = replicaOn("node1", load).name();
        kubectl.run(
                "patch",
                "kvol",
                load.volume(),
                "--type=merge",
                "-p",
                "{\"spec\": {\"promote\": \"%s\"}}".formatted(replica));
        kubectl.await("node1 to lead", () -> primaryOf(load).equals("node1"));
        keelson.awaitHealthyVolume(load.writer().name());
        load.awaitProgress();

        cluster.kill("node1");

        load.awaitProgress();
        assertThat(primaryOf(load)).isNotEqualTo("node1");
        cluster.start("node1");
        finish(load);
    }

    @Test
    void ext4GrowsUnderLoad() {
        Load load = start("growing", NODE, REPLICATED);

        askForGrowth(load);

        awaitGrowth(load);
        finish(load);
    }

    @Test
    void growthWhileWritesWaitHoldsUpNoOtherDevice() {
        Load load = start("growing", NODE, REPLICATED);
        String device = node.deviceOf(load.pod());
        node.cutFromPeers();
        kubectl.await(
                "the quorum to be lost",
                () -> !kubectl.get("kvol", load.volume()).is("Ready"));
        kubectl.await("a request to wait", () -> node.hasRequestsInFlight(device));

        askForGrowth(load);
        start("other", NODE, SINGLE).writer().delete();
        kubectl.await("the other device to go", () -> node.devices().equals(List.of(device)));

        assertThat(node.hasRequestsInFlight(device)).isTrue();
        node.rejoinPeers();
        awaitGrowth(load);
        finish(load);
    }

    @Test
    void killingTheAgentWhileAMountWaitsOnlyPausesOtherVolumes() {
        Load other = start("other", NODE, SINGLE);
        String busy = node.deviceOf(other.pod());
        var waiting = Writer.create(kubectl, "waiting", NODE, REPLICATED);
        node.cutFromPeersAtNextMount();
        String device = node.devices().stream()
                .filter(each -> !each.equals(busy))
                .findFirst()
                .orElseThrow();
        kubectl.await("the mount to wait", () -> node.hasRequestsInFlight(device));

        keelson.killAgent(NODE);

        assertOnlyPaused(other.writer(), other.pod());
        assertThat(Leftovers.mounts(cluster, NODE)).allMatch(mount -> mount.startsWith("/dev/" + busy + " "));
        node.rejoinPeers();
        waiting.awaitProgress(waiting.awaitPod(NODE::equals));
        waiting.delete();
        finish(other);
    }

    @Test
    void dirtyPagesAreWrittenWhileMemoryIsShort() {
        Load load = start("pressed", NODE, REPLICATED);
        String restarts = "/status/containerStatuses/0/restartCount";
        long agentRestarts = keelson.agentOn(NODE).number(restarts);
        long kills = node.memoryCounter("oom_kill");
        node.takeMemoryBut(160);
        long dirtyInReclaim = node.memoryCounter("nr_vmscan_immediate_reclaim");

        exec(load.pod(), """
                head -c 1048576 /dev/urandom >/dev/shm/seed
                repeat() { for each in $(seq 256); do echo /dev/shm/seed; done | xargs cat; }
                repeat | dd of=/data/large bs=1M conv=fsync status=none
                test "$(dd if=/data/large bs=1M iflag=direct status=none | md5sum)" = "$(repeat | md5sum)\"""");

        assertThat(node.memoryCounter("nr_vmscan_immediate_reclaim"))
                .as("dirty pages that reclaim has met")
                .isGreaterThan(dirtyInReclaim);
        node.returnMemory();
        assertThat(node.memoryCounter("oom_kill")).isEqualTo(kills);
        assertThat(keelson.agentOn(NODE).number(restarts)).isEqualTo(agentRestarts);
        finish(load);
    }

    @Test
    void noThreadOfTheAgentWaitsForIoInReclaim() {
        assertThat(node.agentThreadFlags()).isNotEmpty().allMatch(flags -> (flags & IO_FLUSHER) == IO_FLUSHER);
    }

    @Test
    void postgresKeepsEveryCommitThroughAnAgentsKillAndAPowerCut() {
        var postgres = Postgres.create(kubectl, NODE);
        node.deviceOf(postgres.awaitPod(NODE::equals));
        keelson.awaitHealthyVolume(Postgres.CLAIM);
        postgres.startPgbench("node1");
        keelson.killAgent(NODE);
        long before = postgres.transactions();
        kubectl.await("pgbench to go on", () -> postgres.transactions() > before + 20);

        cluster.kill(NODE);
        long commits = postgres.awaitPgbenchCommits();
        postgres.awaitPod(other -> !other.equals(NODE));

        assertThat(postgres.transactions()).isBetween(commits, commits + Postgres.CLIENTS);
        postgres.assertConsistent();
        cluster.start(NODE);
        assertReplicasAgree(Postgres.CLAIM);
        postgres.delete();
        finish();
    }

    @Test
    void anUndrainedRebootEndsAndLosesNothing() {
        Load load = start("rebooted", NODE, REPLICATED);
        List<Acknowledgement> acknowledged = load.awaitProgress();

        cluster.shutDownVirtualNode();
        cluster.start(NODE);

        assertReplicasAgree(load.writer().name());
        assertKept(load.writer(), awaitWritingPod(load.writer()), acknowledged);
        load.writer().delete();
        finish();
    }

    @Test
    void aPowerCutLosesNothingThatTheNodeAcknowledged() {
        cutPowerUnderReplicas(_ -> {});
    }

    @Test
    void aPowerCutAfterWriteErrorsLosesNothingThatTheNodeAcknowledged() {
        cutPowerUnderReplicas(replicated -> {
            node.failWrites();
            kubectl.await(
                    "the replica to fail",
                    () -> replicaOn(NODE, replicated).phase().equals("Failed"));
            replicated.awaitProgress();
        });
    }

    @Test
    void aPodOnADeadDeviceIsRestarted() {
        assertRestartedAfter(node::disconnect);
    }

    @Test
    void aPodOnAFilesystemThatTurnedReadOnlyIsRestarted() {
        assertRestartedAfter(node::reportFilesystemError);
    }

    /// The pods are elsewhere, so they outlive the cut. One volume has no other replica that could hide a loss.
    private void cutPowerUnderReplicas(Consumer<Load> beforeTheCut) {
        Load single = start("single", "node1", SINGLE);
        Load replicated = start("replicated", "node2", REPLICATED);
        beforeTheCut.accept(replicated);

        cluster.kill(NODE);
        replicated.awaitProgress();
        cluster.start(NODE);

        assertOnlyPaused(single.writer(), single.pod());
        assertReplicasAgree(replicated.writer().name());
        // A new mount has none of the filesystem's metadata in memory.
        List<Acknowledgement> acknowledged = single.awaitProgress();
        single.writer().scale(0);
        kubectl.await(
                "the mount to end", () -> Leftovers.mounts(cluster, "node1").isEmpty());
        single.writer().scale(1);
        assertKept(single.writer(), single.writer().awaitPod(_ -> true), acknowledged);
        single.writer().delete();
        finish(replicated);
    }

    private void assertRestartedAfter(Consumer<String> damageToDevice) {
        Load load = start("damaged", NODE, REPLICATED);
        List<Acknowledgement> acknowledged = load.awaitProgress();

        damageToDevice.accept(node.deviceOf(load.pod()));

        kubectl.await(
                "the pod to be replaced",
                () -> kubectl.list("pods").stream()
                        .noneMatch(pod -> pod.name().equals(load.pod().name())));
        assertKept(load.writer(), awaitWritingPod(load.writer()), acknowledged);
        load.writer().delete();
        finish();
    }

    private Load start(String name, String onNode, String storageClass) {
        var writer = Writer.create(kubectl, name, onNode, storageClass);
        Resource pod = writer.awaitPod(onNode::equals);
        if (isHere(pod)) {
            node.deviceOf(pod);
        }
        var load = new Load(writer, pod, keelson.awaitHealthyVolume(name).name());
        load.awaitProgress();
        return load;
    }

    /// The loads must have only paused. Then they go, and nothing may be left.
    private void finish(Load... loads) {
        for (Load load : loads) {
            assertOnlyPaused(load.writer(), load.pod());
            load.writer().delete();
        }
        Leftovers.awaitNone(keelson);
        kubectl.await("no nbd device to be left", () -> node.devices().isEmpty());
    }

    /// A pod's status may be from before its node went down, so only an answer counts.
    private Resource awaitWritingPod(Writer writer) {
        Resource pod = kubectl.awaitOne(
                "a pod of %s to answer".formatted(writer.name()),
                () -> Optional.of(writer.awaitPod(_ -> true))
                        .filter(each -> kubectl.command("exec", each.name(), "--", "true")
                                        .attempt()
                                        .status()
                                == 0));
        writer.awaitProgress(pod);
        return pod;
    }

    private void askForGrowth(Load load) {
        String size = "{\"spec\": {\"resources\": {\"requests\": {\"storage\": \"2Gi\"}}}}";
        kubectl.run("patch", "pvc", load.writer().name(), "-p", size);
    }

    private void awaitGrowth(Load load) {
        kubectl.await(
                "the filesystem to grow",
                () -> Long.parseLong(exec(load.pod(), "stat -f -c %b /data").strip()) * 4096 > 1800L << 20);
    }

    private void assertReplicasAgree(String claim) {
        keelson.awaitRunning();
        String volume = keelson.awaitHealthyVolume(claim).name();
        String request = UUID.randomUUID().toString();
        kubectl.run("annotate", "--overwrite", "kvol", volume, "keelson.io/verify=" + request);
        kubectl.await(
                "the scrub",
                () -> kubectl.get("kvol", volume)
                        .text("/status/scrub/last/request")
                        .equals(request));
        Resource scrubbed = kubectl.get("kvol", volume);
        assertThat(scrubbed.text("/status/scrub/last/result"))
                .as("%s", scrubbed)
                .isEqualTo("Clean");
    }

    private String primaryOf(Load load) {
        return kubectl.get("kvol", load.volume()).text("/status/primary/node");
    }

    private Resource replicaOn(String name, Load load) {
        return kubectl.list("krep", "--selector=keelson.io/volume=%s,keelson.io/node=%s".formatted(load.volume(), name))
                .getFirst();
    }

    private String exec(Resource pod, String script) {
        return kubectl.run("exec", pod.name(), "--", "sh", "-ec", script);
    }

    private static boolean isHere(Resource pod) {
        return nodeOf(pod).equals(NODE);
    }
}
