package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.kubelets.Writer;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/// The order in which agents are replaced.
record Upgrading(Installation keelson) {
    private static final String AGENTS = "--selector=app.kubernetes.io/component=agent";

    /// An upgrade to the same build, which replaces every pod that a real one would.
    void toAnotherTag() {
        String image = keelson.agentOn("node1").text("/spec/containers/0/image");
        String next = image.replaceAll(":.*", ":next");
        for (String node : Cluster.NODES) {
            keelson.cluster().on(node, "ctr", "--namespace=k8s.io", "images", "tag", image, next);
        }
        keelson.upgrade("--reuse-values", "--set=image.tag=next", "--set=agent.minReadySeconds=1");
        assertAllRun(next);
    }

    void assertAllRun(String image) {
        assertThat(Stream.of("agent", "mounter", "operator").flatMap(component -> keelson.pods(component).stream()))
                .filteredOn(each -> !each.has("/metadata/deletionTimestamp"))
                .extracting(each -> each.text("/spec/containers/0/image"))
                .hasSize(8)
                .containsOnly(image);
        assertOneAtATime();
    }

    void restartOneAgentAtATimeOverSeveralDaemonSets() {
        Kubectl system = keelson.system();
        var writer = Writer.create(keelson.user(), "upgraded", "node1", "keelson");
        Resource pod = writer.awaitPod("node1"::equals);
        keelson.awaitHealthyVolume(writer.name());

        keelson.upgrade(
                "--wait",
                "--set=agent.minReadySeconds=0",
                "--set=agent.overrides.node2.attachOnly=false",
                "--set=agent.overrides.node3.attachOnly=false");
        assertOneAtATime();

        // The DaemonSet of node2 comes before that of node3, and its replica cannot come in sync.
        String lastAgent = keelson.agentOn("node3").name();
        keelson.cluster().on("node2", "nft", """
                table inet cut {
                  chain in { type filter hook input priority 0; tcp dport 7420 drop; tcp sport 7420 drop; }
                }""");
        system.run("rollout", "restart", "daemonset", AGENTS);
        system.await(
                "the upgrade to say why it waits",
                () -> system.get("knode", "node2")
                        .text("/status/maintenance/upgrade/message")
                        .matches(".*claim default/upgraded.*unreachable.*keelson.io/skip-sync.*"));
        assertThat(keelson.agentOn("node3").name()).isEqualTo(lastAgent);

        keelson.cluster().on("node2", "nft", "delete table inet cut");
        system.run("rollout", "status", "daemonset", AGENTS, "--timeout=3m");
        assertThat(keelson.agentOn("node3").name()).isNotEqualTo(lastAgent);
        assertOneAtATime();
        writer.awaitProgress(pod);
        assertThat(keelson.user().get("pod", pod.name()).number("/status/containerStatuses/0/restartCount"))
                .isZero();
        writer.delete();
        keelson.upgrade("--reset-values");
    }

    /// Each agent's pod came to its node only after the one before was in sync.
    void assertOneAtATime() {
        List<Resource> agents = keelson.pods("agent").stream()
                .sorted(Comparator.comparing(agent -> since(agent, "PodScheduled")))
                .toList();
        assertThat(agents).hasSameSizeAs(Cluster.NODES);
        for (int index = 1; index < agents.size(); index++) {
            assertThat(since(agents.get(index), "PodScheduled"))
                    .isAfterOrEqualTo(since(agents.get(index - 1), "keelson.io/in-sync"));
        }
    }

    private static Instant since(Resource pod, String condition) {
        assertThat(pod.is(condition)).as("%s of %s", condition, pod).isTrue();
        return Instant.parse(pod.condition(condition).orElseThrow().text("/lastTransitionTime"));
    }
}
