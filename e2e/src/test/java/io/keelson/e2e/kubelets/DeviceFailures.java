package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.kubelets.Writer;

/// What can go wrong between a volume and its pod, on one node.
record DeviceFailures(Installation keelson) {
    private static final String NODE = "node1";

    void deleteTheFusePodUnderPostgres() {
        Kubectl kubectl = keelson.user();
        var postgres = Postgres.create(kubectl, NODE);
        String first = postgres.awaitPod(NODE::equals).text("/metadata/uid");
        postgres.exec("pgbench", "--transactions=20");
        String volume = keelson.awaitHealthyVolume(Postgres.CLAIM).name();

        keelson.system().run("delete", "pod", podOf("fuse").name(), "--wait=false");

        kubectl.await(
                "the volume to show it",
                () -> kubectl.get("kvol", volume).phase().equals("Degraded"));
        kubectl.await(
                "a new pod",
                () -> kubectl.list("pods").stream()
                        .anyMatch(pod ->
                                pod.is("Ready") && !pod.text("/metadata/uid").equals(first)));
        postgres.awaitAnswer();
        assertThat(postgres.transactions()).isEqualTo(20);
        postgres.assertConsistent();
        assertThat(kubectl.run("events", "--types=Warning"))
                .containsPattern("DeviceDead +Pod/postgres-0")
                .containsPattern("DeviceDead +Volume/" + volume);
        keelson.awaitHealthyVolume(Postgres.CLAIM);
        postgres.delete();
    }

    /// As on MicroK8s, the kubelet's paths are not below the one that the chart has.
    void mountThroughALinkToTheKubeletsDirectory() {
        for (String node : Cluster.NODES) {
            keelson.cluster().on(node, "ln", "-sfn", "/var/lib/kubelet", "/var/lib/linked");
        }
        upgrade("--set=kubeletDirectory=/var/lib/linked", "--set=agent.minReadySeconds=0");

        var writer = Writer.create(keelson.user(), "linked", NODE, "keelson");
        Resource pod = writer.awaitPod(NODE::equals);
        writer.awaitProgress(pod);

        assertThat(keelson.user().run("exec", pod.name(), "--", "grep", " /data ", "/proc/mounts"))
                .startsWith("/dev/loop");
        writer.delete();
        upgrade("--reset-values");
    }

    private void upgrade(String... options) {
        keelson.upgrade(options);
        keelson.system().run("rollout", "status", "daemonset/keelson-mounter", "--timeout=5m");
        keelson.awaitRunning();
    }

    private Resource podOf(String component) {
        return keelson.pods(component).stream()
                .filter(pod -> Kubectl.nodeOf(pod).equals(NODE))
                .findFirst()
                .orElseThrow();
    }
}
