package io.keelson.e2e.kubelets;

import static io.keelson.devtools.kubelets.Kubectl.nodeOf;
import static io.keelson.e2e.kubelets.Writes.assertNeverFailed;
import static io.keelson.e2e.kubelets.Writes.assertOnlyPaused;
import static io.keelson.e2e.kubelets.Writes.entries;
import static java.util.function.Predicate.not;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.kubelets.Writer;
import io.keelson.devtools.kubelets.Writer.Acknowledgement;
import io.keelson.devtools.system.Command;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/// The packaged chart and image on three kubelets. Every test ends by deleting its claims, and then nothing of them
/// may be left.
@ExtendWith(Testbed.class)
@TestMethodOrder(MethodOrderer.MethodName.class)
class KubeletsIT {
    private static final String CLASS = "keelson";

    private Installation keelson;
    private Cluster cluster;
    private Kubectl kubectl;

    @BeforeEach
    void use(Installation keelson) {
        this.keelson = keelson;
        this.cluster = keelson.cluster();
        this.kubectl = keelson.user();
    }

    @Test
    void postgresKeepsEveryCommitThroughTheDeathOfItsNodeAndOfAllNodes() {
        List<String> operatorNodes =
                keelson.pods("operator").stream().map(Kubectl::nodeOf).toList();
        assertThat(operatorNodes).hasSize(2).doesNotHaveDuplicates();
        String victim = operatorNodes.getFirst();
        var postgres = Postgres.create(kubectl, victim);
        postgres.startPgbench(operatorNodes.getLast());
        assertThat(keelson.awaitHealthyVolume(Postgres.CLAIM).text("/status/primary/node"))
                .isEqualTo(victim);

        cluster.kill(victim);
        long commits = postgres.awaitPgbenchCommits();
        String heir = nodeOf(postgres.awaitPod(not(victim::equals)));

        // Each client may have had one commit that it never heard of.
        assertThat(postgres.transactions()).isBetween(commits, commits + Postgres.CLIENTS);
        postgres.assertConsistent();

        // The first to come back is the one whose replica is behind, and the last the one with the pod.
        String third = otherThan(victim, heir);
        postgres.startPgbench(third);
        long seen = postgres.transactions();
        cluster.kill(heir);
        cluster.kill(third);
        Stream.of(victim, third, heir).forEach(cluster::start);
        postgres.awaitAnswer();

        assertThat(postgres.transactions()).isGreaterThanOrEqualTo(seen);
        postgres.assertConsistent();
        keelson.awaitHealthyVolume(Postgres.CLAIM);
        kubectl.run("delete", "pod", "pgbench", "--now");
        postgres.delete();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void postgresOnXfsStartsFromASnapshotAndACloneAndGrowsUnderPgbench() {
        kubectl.apply("""
                {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: copies}, provisioner: csi.keelson.io,
                  volumeBindingMode: WaitForFirstConsumer, allowVolumeExpansion: true,
                  parameters: {csi.storage.k8s.io/fstype: xfs}}""");
        new Copies(keelson, "copies", "xfs").run(true);
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void anImageBecomesAClaimAndLeavesAgainByPortForward(@TempDir Path directory) {
        new Images(keelson, directory).run();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void postgresOnExt4StartsFromASnapshotAndACloneAndGrows() {
        String log = keelson.system().run("logs", keelson.agentOn("node1").name());
        new Copies(keelson, CLASS, "ext4").run(!log.contains("takes CAP_SYS_RESOURCE"));
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void aWriterThatIsCutOffIsFenced() {
        var writer = Writer.create(kubectl, "fenced", "node2", CLASS);
        Resource cutOff = writer.awaitPod("node2"::equals);
        keelson.awaitHealthyVolume(writer.name());
        writer.awaitProgress(cutOff);

        cluster.unplug("node2");
        Resource heir = writer.awaitPod(not("node2"::equals));
        double heirStarted = writer.awaitProgress(heir).getFirst().seconds();
        List<Acknowledgement> before = writer.acknowledgements(cutOff);
        assertThat(before.getLast().seconds()).isLessThan(heirStarted);

        // Back on the network, the old node tries the writes that it was holding.
        cluster.plug("node2");
        keelson.awaitHealthyVolume(writer.name());
        kubectl.await(
                "node2 to drop its mounts",
                () -> Leftovers.mounts(cluster, "node2").isEmpty());

        List<String> after = entries(writer.awaitProgress(heir));
        List<String> journal = writer.journal(heir);
        assertThat(journal).startsWith(entries(before).toArray(String[]::new));
        assertThat(journal).containsSequence(after);
        assertThat(journal.indexOf(after.getFirst()))
                .as("one write may have been in flight")
                .isLessThanOrEqualTo(before.size() + 1);
        assertNeverFailed(kubectl, heir);
        writer.delete();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void killingAnAgentAndUpgradingTheChartOnlyPauseWrites() {
        kubectl.apply("""
                apiVersion: storage.k8s.io/v1
                kind: StorageClass
                metadata: {name: xfs}
                provisioner: csi.keelson.io
                volumeBindingMode: WaitForFirstConsumer
                parameters: {csi.storage.k8s.io/fstype: xfs}
                """);
        var writer = Writer.create(kubectl, "steady", "node1", "xfs");
        Resource pod = writer.awaitPod("node1"::equals);
        keelson.awaitHealthyVolume(writer.name());
        assertThat(Leftovers.mounts(cluster, "node1")).anyMatch(mount -> mount.contains(" xfs "));
        writer.awaitProgress(pod);

        keelson.killAgent("node1");
        writer.awaitProgress(pod);

        new Upgrading(keelson).toAnotherTag();
        assertOnlyPaused(writer, pod);
        writer.delete();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void aVolumeIsDetachedFromANodeWhoseObjectIsDeleted() {
        var writer = Writer.create(kubectl, "orphan", "node3", CLASS);
        Resource pod = writer.awaitPod("node3"::equals);
        keelson.awaitHealthyVolume(writer.name());
        List<String> acknowledged = entries(writer.awaitProgress(pod));

        cluster.kill("node3");
        kubectl.run("delete", "node", "node3");
        Resource heir = writer.awaitPod(not("node3"::equals));

        assertThat(kubectl.list("volumeattachments"))
                .extracting(Kubectl::nodeOf)
                .containsExactly(nodeOf(heir));
        assertThat(writer.journal(heir)).startsWith(acknowledged.toArray(String[]::new));
        cluster.start("node3");
        keelson.awaitHealthyVolume(writer.name());
        writer.delete();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void aReinstallAdoptsTheDataAndANodeThatOnlyAttachesGetsNoNewReplica() {
        var writer = Writer.create(kubectl, "kept", "node1", CLASS);
        List<String> acknowledged = entries(writer.awaitProgress(writer.awaitPod("node1"::equals)));
        List<String> voters = keelson.awaitHealthyVolume(writer.name()).texts("/status/voters");
        writer.scale(0);
        kubectl.await(
                "the volume to be detached",
                () -> kubectl.list("volumeattachments").isEmpty());

        keelson.uninstall();
        keelson.install("--set=agent.overrides.node3.attachOnly=true", "--set=storageClass.parameters.replicas=2");
        writer.scale(1);
        var guest = Writer.create(kubectl, "guest", "node3", CLASS);

        assertThat(writer.journal(writer.awaitPod(_ -> true))).startsWith(acknowledged.toArray(String[]::new));
        assertThat(keelson.awaitHealthyVolume(writer.name()).texts("/status/voters"))
                .hasSameElementsAs(voters);
        guest.awaitProgress(guest.awaitPod("node3"::equals));
        assertThat(kubectl.list(
                        "krep",
                        "--selector=keelson.io/volume="
                                + keelson.awaitHealthyVolume(guest.name()).name()))
                .extracting(replica -> replica.text("/spec/node"))
                .containsExactlyInAnyOrder("node1", "node2");
        writer.delete();
        guest.delete();
        Leftovers.awaitNone(keelson);
        keelson.uninstall();
        keelson.install();
    }

    @Test
    @Tag("long")
    void theChartTheDefinitionsAndTheNamespaceGoWithoutTheDataUntilThatIsWiped() {
        var removals = new Removals(keelson);
        var writer = Writer.create(kubectl, "kept", "node1", CLASS);
        List<String> acknowledged = entries(writer.awaitProgress(writer.awaitPod("node1"::equals)));
        removals.stop(writer);

        keelson.uninstall();
        removals.deleteDefinitions();
        removals.deleteClaims();
        assertThat(kubectl.run("get", "clusterroles,clusterrolebindings")).doesNotContain("keelson");
        removals.deleteNamespace();
        removals.reinstallAndRecover();
        writer = Writer.create(kubectl, "kept", "node2", CLASS);
        assertThat(writer.journal(writer.awaitPod(_ -> true))).startsWith(acknowledged.toArray(String[]::new));
        removals.stop(writer);

        removals.deleteNamespace();
        removals.deleteClaims();
        removals.deleteDefinitions();
        assertThat(cluster.on("node1", "ls", "/var/lib/keelson/stores")).isNotBlank();
        removals.wipe();
        keelson.install();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void aRawBlockVolumeFollowsItsPodToAnotherNode() {
        kubectl.apply(Kubectl.manifest("block", Map.of("NODE", "node1")));
        kubectl.awaitReadyPod("block", "node1"::equals);
        kubectl.run(
                "exec", "block", "--", "sh", "-c", "test -b /dev/volume && echo hello | dd of=/dev/volume conv=fsync");
        kubectl.run("delete", "pod", "block");

        kubectl.apply(Kubectl.manifest("block", Map.of("NODE", "node2")));
        kubectl.awaitReadyPod("block", "node2"::equals);

        assertThat(kubectl.run("exec", "block", "--", "head", "-c", "5", "/dev/volume"))
                .isEqualTo("hello");
        kubectl.run("delete", "pod,pvc", "block", "--timeout=2m");
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void aPodWhoseWritesAreHeldCanBeDeleted() {
        var writer = Writer.create(kubectl, "held", "node1", CLASS);
        writer.awaitProgress(writer.awaitPod("node1"::equals));
        String volume = keelson.awaitHealthyVolume(writer.name()).name();
        cluster.kill("node2");
        cluster.kill("node3");
        kubectl.await(
                "the volume to be unavailable",
                () -> kubectl.get("kvol", volume).phase().equals("Unavailable"));

        writer.delete();

        assertThat(kubectl.list("pods,pvc")).isEmpty();
        cluster.start("node2");
        cluster.start("node3");
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void theSecondOfTwoDrainsSaysWhyItWaitsAndGoesOnByItself() {
        new Draining(keelson).holdASecondDrainUntilTheFirstNodeIsBack();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void theNodesAreDrainedAndRebootedInTurnUnderLoad() {
        new Draining(keelson).rebootEachNodeInTurn();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void theAgentsOfSeveralDaemonSetsRestartOneAtATime() {
        new Upgrading(keelson).restartOneAgentAtATimeOverSeveralDaemonSets();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void theDataOfAnotherClassMovesToAClaimOfTheSameName() {
        new ClaimMove(keelson).run();
        Leftovers.awaitNone(keelson);
    }

    @Test
    void theOperatorCannotMakeAPrivilegedPod() {
        Command.Result result = keelson.system()
                .command("run", "rogue", "--image=localhost/none", "--privileged", "--dry-run=server")
                .with("--as=system:serviceaccount:keelson-system:keelson-operator")
                .attempt();

        assertThat(result.output()).contains("may make only pods with no privilege");
    }

    @Test
    @Tag("long")
    void postgresIsRestartedWhenItsDeviceDies() {
        new DeviceFailures(keelson).deleteTheFusePodUnderPostgres();
        Leftovers.awaitNone(keelson);
    }

    @Test
    @Tag("long")
    void aPodGetsItsVolumeThoughTheKubeletsDirectoryIsALink() {
        new DeviceFailures(keelson).mountThroughALinkToTheKubeletsDirectory();
        Leftovers.awaitNone(keelson);
    }

    @Test
    void theExamplesAreValid() {
        assertThat(kubectl.run(
                        "apply", "--dry-run=server", "--filename", Build.root().resolve("examples")))
                .contains("persistentvolumeclaim/hello", "statefulset.apps/postgres");
    }

    @Test
    void anAgentWritesOnlyTheObjectsOfItsOwnNode() {
        kubectl.apply("{apiVersion: keelson.io/v1alpha1, kind: Volume, metadata: {name: plain}, spec: {size: 1Gi}}");
        kubectl.await(
                "the volume to be healthy",
                () -> kubectl.get("kvol", "plain").phase().equals("Healthy"));

        for (String object : objectsOf("node1")) {
            assertThat(patchAsAgentOf("node1", object).status()).as(object).isZero();
            assertThat(patchAsAgentOf("node2", object).output()).contains("only the objects of its own node");
        }
        assertThat(patchAsAgentOf("node1", "kvol/plain").output()).contains("cannot patch resource \"volumes\"");
        kubectl.run("delete", "kvol", "plain", "--timeout=2m");
        Leftovers.awaitNone(keelson);
    }

    private List<String> objectsOf(String node) {
        String replica = kubectl.list("krep", "--selector=keelson.io/node=" + node)
                .getFirst()
                .name();
        return List.of("knode/" + node, "lease/keelson-" + node, "krep/" + replica);
    }

    /// A dry run, with the token of that node's agent and none of the administrator's credentials.
    private Command.Result patchAsAgentOf(String node, String object) {
        Kubectl system = keelson.system();
        system.run("config", "set-credentials", "agent");
        String token = system.run(
                "create",
                "token",
                "keelson-agent",
                "--bound-object-kind=Pod",
                "--bound-object-name=" + keelson.agentOn(node).name());
        return system.command("patch", object, "--dry-run=server", "--type=merge", "--user=agent", "--token", token)
                .with("--patch={\"metadata\": {\"annotations\": {\"note\": \"test\"}}}")
                .withAll(object.startsWith("krep") ? List.of("--subresource=status") : List.of())
                .attempt();
    }

    private static String otherThan(String one, String another) {
        return Cluster.NODES.stream()
                .filter(not(Set.of(one, another)::contains))
                .findFirst()
                .orElseThrow();
    }
}
