package io.keelson.e2e.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.CheckedWriter;
import io.keelson.e2e.support.OwnClusterTest;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// `kubectl drain` against Kubernetes' own disruption controller and two operators, with the test as the kubelets.
@Tag("long")
class DrainsIT extends OwnClusterTest {
    private static final int SIZE = 8 << 20;

    private FakeKubernetes kubernetes;
    private SharedIndexInformer<Pod> kubelets;

    @BeforeEach
    void installGuards() {
        kubernetes = new FakeKubernetes(api().client());
        kubelets = kubernetes.startEveryPod();
        startGuest("second-operator", cluster.operatorCommand());
        startGuest(
                "controller-manager",
                Command.of(Command.locate("kube-controller-manager"), "--kubeconfig", kubeconfig("admin"))
                        .with("--controllers=disruption", "--leader-elect=false", "--secure-port=0"));
        for (String node : Home.NODES) {
            kubernetes.node(node, "{}");
            kubernetes.mergeStatus(kubernetes.node(node), "{conditions: [{type: Ready, status: 'True'}]}");
            kubernetes.apply("""
                    {apiVersion: v1, kind: Pod, metadata: {name: work-%1$s, namespace: default},
                      spec: {nodeName: %1$s, terminationGracePeriodSeconds: 0, containers: [{name: a, image: none}]}}""".formatted(node));
        }
        String guard = asAdministrator("helm", "template", Build.root().resolve("charts/keelson"))
                .with("--kube-version=1.34.0", "--show-only=templates/guard.yaml")
                .run();
        cluster.kubectl(
                "apply", "--filename", Folders.write(cluster.home().path().resolve("guard.yaml"), guard));
    }

    @AfterEach
    void stopKubelets() {
        kubelets.close();
    }

    @Test
    void idleVolumesOutliveTheReplacementOfTheirMachines() {
        Volume triple = idle("triple", 3, "node-1");
        Volume single = idle("single", 1, "node-1");
        CheckedWriter inTriple = fill(triple);
        CheckedWriter inSingle = fill(single);
        String spare = triple.spareNode();
        String second = triple.voters().stream()
                .map(Volume.Replica::node)
                .filter(node -> !node.equals("node-1"))
                .findFirst()
                .orElseThrow();
        awaitGuards(3);
        cluster.kubectl("cordon", "node-1", second);

        drain("node-1", "2m").run();
        assertThat(single.voters()).noneMatch(replica -> replica.node().equals("node-1"));
        throwAway("node-1");
        drain(second, "2m").run();
        assertThat(triple.voters()).anyMatch(replica -> replica.node().equals(spare));
        throwAway(second);

        triple.change("{attachTo: %s}".formatted(spare));
        single.attachTo(spare);
        inTriple.verify(triple.uri());
        inSingle.verify(single.uri());
    }

    @Test
    void aCordonedPoolIsDrainedInAnyOrderButOneAtATime() {
        cluster.kubectl("patch", "knode/node-4", "--type=merge", "-p", "{\"spec\": {\"use\": {\"node\": \"Closed\"}}}");
        idle("triple", 3, "node-1");
        Volume single = idle("single", 1, "node-3");
        Volume.Replica only = single.primary();
        awaitGuards(3);
        cluster.kubectl("cordon", "node-1", "node-2", "node-3");
        Await.until("an offer", () -> cluster.kubectl("get", "pdb").contains("keelson-offer"));
        assertThat(api().list(Kind.STORAGE_NODE)).noneMatch(node -> node.has("/status/maintenance"));

        var first = drainInBackground("node-1");
        var second = drainInBackground("node-2");
        String winner = (String) CompletableFuture.anyOf(first, second).join();
        String loser = winner.equals("node-1") ? "node-2" : "node-1";
        awaitReason(loser, winner + " is drained");
        assertThat(List.of(first, second)).filteredOn(CompletableFuture::isDone).hasSize(1);
        cluster.kubectl("label", "node", "node-3", "keelson.io/coming-back=true");
        cluster.kubectl("uncordon", winner);
        CompletableFuture.allOf(first, second).join();

        awaitReason("node-3", loser + " is drained");
        cluster.kubectl("uncordon", loser);
        drain("node-3", "2m").run();
        assertThat(single.voters()).containsExactly(only);
        cluster.kubectl("uncordon", "node-3");
        awaitGuards(3);
        Await.until("the offers to go", () -> !cluster.kubectl("get", "pdb").contains("keelson-offer"));
    }

    /// Its kubelet ends the guard, and Kubernetes evicts a pod that has ended or not begun without asking its budget.
    @Test
    void aNodeThatWasShutDownWithAnOnlyCopyIsHeld() {
        idle("single", 1, "node-1");
        Pod guard = awaitGuards(1).getFirst();
        kubelets.close();
        kubernetes.markNotReady("node-1");
        kubernetes.mergeStatus(guard, "{phase: Failed, conditions: null}");
        cluster.daemon("node-1").kill();
        Await.until(
                "a guard that its budget counts",
                () -> Optional.ofNullable(kubernetes.pod("keelson-guard-node-1"))
                        .filter(pod -> pod.getStatus().getPhase().equals("Unknown"))
                        .isPresent());

        awaitReason("node-1", "Start node-1");

        cluster.kubectl("label", "node", "node-1", "keelson.io/coming-back=true");
        drain("node-1", "2m").run();
    }

    @Test
    void theStoresOfAVolumeThatHasLostItsObjectHoldADrainUntilTheyAreDeleted() {
        Volume single = idle("single", 1, "node-1");
        awaitGuards(1);
        cluster.daemons(List.of(Home.OPERATOR, "second-operator")).forEach(Daemon::kill);
        cluster.kubectl("patch", "kvol/single", "--type=merge", "-p", "{\"metadata\": {\"finalizers\": null}}");
        api().delete(Kind.VOLUME, single.name());
        cluster.start(Home.OPERATOR);

        awaitReason("node-1", "kubectl keelson recover single");

        cluster.kubectl("delete", "krep", "--selector=keelson.io/volume=single");
        drain("node-1", "2m").run();
    }

    @Test
    void whatTheLastReleaseLeftIsClearedAway() {
        idle("single", 1, "node-1");
        Pod guard = awaitGuards(1).getFirst();
        cluster.daemons(List.of(Home.OPERATOR, "second-operator")).forEach(Daemon::kill);
        kubernetes.delete(guard);
        for (String role : List.of("guard", "lookout")) {
            api().client().resource(asReleased(guard, role)).create();
        }
        kubernetes.apply("""
                {apiVersion: v1, kind: ConfigMap, metadata: {name: keelson-maintenance, namespace: default},
                  data: {drains: '{"nodes": {"node-2": {"released": true, "tenants": []}}}'}}""");
        cluster.kubectl("cordon", "node-2");

        cluster.start(Home.OPERATOR);

        Await.until("the lookout to go", () -> kubernetes.pod("keelson-lookout-node-1") == null);
        Await.until(
                "a guard that Karpenter waits for",
                () -> Optional.ofNullable(kubernetes.pod("keelson-guard-node-1"))
                        .filter(pod -> pod.getSpec()
                                .getTolerations()
                                .equals(guard.getSpec().getTolerations()))
                        .isPresent());
        assertThat(api().get(Kind.STORAGE_NODE, "node-2").text("/status/maintenance/drain/phase"))
                .isEqualTo("Allowed");
    }

    private static Pod asReleased(Pod guard, String role) {
        return new PodBuilder(guard)
                .editMetadata()
                .withName("keelson-" + role + "-node-1")
                .withResourceVersion(null)
                .addToLabels("app.kubernetes.io/component", role)
                .addToAnnotations("keelson.io/template-version", "1")
                .endMetadata()
                .editSpec()
                .withTolerations(new Toleration(null, null, "Exists", null, null))
                .endSpec()
                .build();
    }

    private Volume idle(String name, int replicas, String node) {
        var volume = Volume.create(
                api(),
                name,
                "{size: %d, replicas: %d, placement: {preferredNode: %s}}".formatted(SIZE, replicas, node));
        volume.awaitHealthy();
        return volume;
    }

    private static CheckedWriter fill(Volume volume) {
        var writer = new CheckedWriter(SIZE, volume.name().hashCode());
        volume.attachTo("node-1");
        writer.fill(volume.uri());
        volume.change("{attachTo: null}");
        volume.await("detached", status -> !status.has("/status/attachment") && Volume.isHealthy(status));
        return writer;
    }

    private void throwAway(String node) {
        cluster.daemon(node).kill();
        kubernetes.delete(kubernetes.node(node));
        api().delete(Kind.STORAGE_NODE, node);
    }

    private List<Pod> awaitGuards(int count) {
        return Await.value(
                count + " guards",
                () -> Optional.of(kubelets.getStore().list().stream()
                                .filter(pod -> pod.getMetadata().getName().startsWith("keelson-"))
                                .filter(pod -> "Running".equals(pod.getStatus().getPhase()))
                                .toList())
                        .filter(guards -> guards.size() == count));
    }

    private void awaitReason(String node, String reason) {
        Await.until(
                "the drain of %s to say '%s'".formatted(node, reason),
                () -> drain(node, "1s").attempt().output().contains(reason));
    }

    private CompletableFuture<String> drainInBackground(String node) {
        return CompletableFuture.supplyAsync(drain(node, "2m")::run, Thread::startVirtualThread)
                .thenApply(_ -> node);
    }

    private Command drain(String node, String timeout) {
        return asAdministrator("kubectl", "drain", node, "--force", "--timeout=" + timeout);
    }

    private Command asAdministrator(Object... words) {
        return Command.of(words).withVariable("KUBECONFIG", kubeconfig("admin"));
    }
}
