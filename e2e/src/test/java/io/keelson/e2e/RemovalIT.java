package io.keelson.e2e;

import static io.keelson.e2e.support.Disasters.assertHolds;
import static io.keelson.e2e.support.Disasters.write;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Home;
import io.keelson.devtools.cluster.Kind;
import io.keelson.devtools.cluster.Volume;
import io.keelson.devtools.system.Await;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Daemon;
import io.keelson.devtools.system.Folders;
import io.keelson.e2e.support.OwnClusterTest;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// The chart, the CRDs and the namespace are removed in every order. Helm and the API server are real, and the
/// operator runs with the token of the chart's service account. No controller empties the namespace.
@Tag("long")
class RemovalIT extends OwnClusterTest {
    private static final String CLUSTER_WIDE =
            "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings";

    private int installs;
    private String namespace;
    private Daemon operator;

    @Test
    void noOrderHangsOrLosesData() {
        Volume volume = Volume.attachedLocally(api(), "kept", 64 << 20);
        write(volume, 1);
        volume.snapshot("kept");
        List<Path> stores = disasters.storesOf(volume);

        for (String order : List.of(
                "chart crds namespace",
                "chart namespace crds",
                "namespace chart crds",
                "namespace crds chart",
                "crds chart namespace",
                "crds namespace chart")) {
            install();
            List.of(order.split(" ")).forEach(this::remove);
            cluster.up();
            assertThat(plugin.run("recover")).as(order).contains("Recovered");
            assertHolds(volume, 1);
        }

        api().delete(Kind.SNAPSHOT, "kept");
        volume.delete();
        assertThat(stores).allSatisfy(store -> assertThat(store).doesNotExist());
    }

    @Test
    void aReinstallPutsTheGuardsBackAndFinishesTheDeletionsThatWereUnderWay() {
        Volume named = Volume.attachedLocally(api(), "named", 64 << 20);
        List<Path> namedStores = disasters.storesOf(named);
        Volume deleted = Volume.attachedLocally(api(), "deleted", 64 << 20);
        write(deleted, 1);
        deleted.snapshot("kept");
        List<Path> deletedStores = disasters.storesOf(deleted);
        beginDeleting(deleted, "HasSnapshots");
        Volume halfGone = Volume.attachedRemotely(api(), "half-gone", 64 << 20);
        Volume.Replica away = halfGone.followers().getFirst();
        Path awayStore = away.store(api());
        cluster.daemon(away.node()).kill();
        beginDeleting(halfGone, "WaitingForNodes");

        install();
        remove("chart");
        assertThat(cluster.kubectl("get", "kvol,krep,ksnap", "-o", "jsonpath={..finalizers}"))
                .isEmpty();
        assertThat(cluster.kubectl("get", "clusterrolebindings")).doesNotContain("keelson");
        cluster.up();

        assertHolds(Volume.create(api(), "copy", "{size: 64Mi, attachTo: node-1, source: {snapshot: kept}}"), 1);
        api().delete(Kind.SNAPSHOT, "kept");
        api().awaitGone(Kind.VOLUME, "deleted");
        api().awaitGone(Kind.REPLICA, away.name());
        named.delete();
        assertThat(List.of(namedStores, deletedStores, List.of(awayStore)))
                .allSatisfy(stores ->
                        assertThat(stores).allSatisfy(store -> assertThat(store).doesNotExist()));
    }

    private void beginDeleting(Volume volume, String obstacle) {
        volume.change("{attachTo: null}");
        api().delete(Kind.VOLUME, volume.name());
        volume.await(
                obstacle,
                status -> status.condition("Accepted")
                        .filter(condition -> condition.text("/reason").equals(obstacle))
                        .isPresent());
    }

    /// Replaces the local cluster's operator and rights with the chart's.
    private void install() {
        namespace = "keelson-" + ++installs;
        cluster.daemon(Home.OPERATOR).kill();
        cluster.kubectl(
                "delete",
                CLUSTER_WIDE,
                "keelson-operator",
                "keelson-operator-namespaced",
                "keelson-agent",
                "keelson-agent-namespaced",
                "--ignore-not-found");
        helm("install", "keelson", Build.root().resolve("charts/keelson"), "--create-namespace");
        String token = cluster.kubectl("create", "token", "keelson-operator", "--namespace", namespace);
        Path kubeconfig = Folders.write(
                kubeconfig(namespace),
                Folders.read(kubeconfig(Home.OPERATOR))
                        .orElseThrow()
                        .replace("namespace: default", "namespace: " + namespace)
                        .replaceFirst("token: \".*\"", "token: \"" + token.strip() + "\""));
        operator = startGuest(
                namespace,
                cluster.operatorCommand().with("--deployment=keelson-operator").withVariable("KUBECONFIG", kubeconfig));
        operator.await(
                "the operator to start",
                () -> Folders.read(operator.log()).orElse("").contains("is running"));
    }

    private void remove(String part) {
        if (part.equals("crds")) {
            disasters.beginDeletingDefinitions();
            disasters.awaitNoDefinitions();
            return;
        }
        if (part.equals("chart")) {
            helm("uninstall", "keelson");
        } else {
            cluster.kubectl("delete", "namespace", namespace, "--wait=false");
        }
        Await.until("the operator to leave", () -> !operator.isRunning());
    }

    private void helm(Object... arguments) {
        Command.of("helm", "--kubeconfig", kubeconfig("admin"), "--namespace", namespace)
                .with(arguments)
                .run();
    }
}
