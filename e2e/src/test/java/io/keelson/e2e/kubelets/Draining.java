package io.keelson.e2e.kubelets;

import static java.util.function.Predicate.not;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.kubelets.Writer;
import io.keelson.devtools.system.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/// `kubectl drain`, with no flag but the one that every DaemonSet asks for.
record Draining(Installation keelson) {
    void holdASecondDrainUntilTheFirstNodeIsBack() {
        Kubectl kubectl = keelson.user();
        var writer = Writer.create(kubectl, "watched", "node1", "keelson");
        Resource pod = writer.awaitPod("node1"::equals);
        keelson.awaitHealthyVolume(writer.name());
        awaitGuards();

        // A guard starts on a node with any taint.
        kubectl.run("taint", "node", "node3", "storage:NoSchedule");
        keelson.system().run("delete", "pod", "keelson-guard-node3");
        awaitGuards();
        kubectl.run("taint", "node", "node3", "storage-");

        // A mere cordon weighs on no other drain.
        kubectl.run("cordon", "node2");
        drain("node3", "2m").run();
        var second = CompletableFuture.supplyAsync(drain("node2", "2m")::run, Thread::startVirtualThread);

        String reason = "(claim default/watched) would have no quorum: node3 is drained";
        kubectl.await(
                "the drain to give its reason",
                () -> drain("node2", "1s").attempt().output().contains(reason));
        assertThat(kubectl.get("knode", "node2").text("/status/maintenance/drain/message"))
                .contains(reason);
        kubectl.await(
                "the event on the Node",
                () -> kubectl.run("describe", "node", "node2").contains(reason));
        assertThat(second).isNotDone();

        kubectl.run("uncordon", "node3");
        assertThat(second.join()).contains("node/node2 drained");
        kubectl.run("uncordon", "node2");
        writer.awaitProgress(pod);
        writer.delete();
    }

    /// Nothing here waits for a replica: the next drain must do that.
    void rebootEachNodeInTurn() {
        Kubectl kubectl = keelson.user();
        kubectl.apply("""
                {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: single}, provisioner: csi.keelson.io,
                  volumeBindingMode: WaitForFirstConsumer, parameters: {replicas: "1"}}""");
        var writer = Writer.create(kubectl, "busy", "node1", "keelson");
        var single = Writer.create(kubectl, "single", "node1", "single");
        single.awaitPod("node1"::equals);
        writer.awaitPod("node1"::equals);
        keelson.awaitHealthyVolume(writer.name());
        awaitGuards();
        var acknowledged = new ArrayList<String>();

        for (String node : Cluster.NODES) {
            acknowledged.addAll(writeOn(writer, writer.awaitPod(_ -> true)));
            drain(node, "3m").run();
            keelson.cluster().kill(node);
            // Its only copy was moved off first.
            writeOn(single, single.awaitPod(not(node::equals)));
            acknowledged.addAll(writeOn(writer, writer.awaitPod(not(node::equals))));
            keelson.cluster().start(node);
            kubectl.run("uncordon", node);
        }

        keelson.awaitHealthyVolume(writer.name());
        assertThat(writer.journal(writer.awaitPod(_ -> true))).containsAll(acknowledged);

        // Nothing of Keelson's waits for the kubelet of a node that is dead.
        String dead = Cluster.NODES.getLast();
        awaitGuards();
        keelson.cluster().kill(dead);
        drain(dead, "1m")
                .with("--pod-selector=app.kubernetes.io/component=guard")
                .run();
        keelson.cluster().start(dead);
        kubectl.run("uncordon", dead);

        awaitGuards();
        writer.scale(0);
        single.scale(0);
        kubectl.await(
                "the volumes to be detached",
                () -> kubectl.list("volumeattachments").isEmpty());
        keelson.uninstall();
        kubectl.await(
                "nothing to hold a drain",
                () -> keelson.system()
                        .list("pods,pdb", "--selector=app.kubernetes.io/component in (guard,offer)")
                        .isEmpty());
        keelson.install();
        writer.delete();
        single.delete();
    }

    /// An I/O error would have ended the container.
    private List<String> writeOn(Writer writer, Resource pod) {
        List<String> entries = writer.awaitProgress(pod).stream()
                .map(Writer.Acknowledgement::entry)
                .toList();
        assertThat(keelson.user().get("pod", pod.name()).number("/status/containerStatuses/0/restartCount"))
                .isZero();
        return entries;
    }

    private void awaitGuards() {
        keelson.user()
                .await(
                        "a guard on each node",
                        () -> keelson.pods("guard").stream()
                                        .filter(pod -> pod.is("Ready"))
                                        .count()
                                == Cluster.NODES.size());
    }

    private Command drain(String node, String timeout) {
        return keelson.user().command("drain", node, "--ignore-daemonsets", "--timeout=" + timeout);
    }
}
