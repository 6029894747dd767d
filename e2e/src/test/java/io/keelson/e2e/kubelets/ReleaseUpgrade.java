package io.keelson.e2e.kubelets;

import static io.keelson.e2e.kubelets.Writes.assertKept;
import static io.keelson.e2e.kubelets.Writes.assertOnlyPaused;
import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.NamespaceCluster;
import io.keelson.devtools.kubelets.Packages;
import io.keelson.devtools.kubelets.Writer;
import io.keelson.devtools.kubelets.Writer.Acknowledgement;
import java.util.List;
import java.util.function.Consumer;

/// `helm upgrade` from the last release, with its own chart and image, under a pod that writes. It takes a cluster on
/// which nothing has been installed.
final class ReleaseUpgrade {
    /// Version 0.2.0.
    private static final String RELEASE = "ccda8a3";

    private static final String NODE = NamespaceCluster.VIRTUAL_NODE;

    private ReleaseUpgrade() {}

    static void run(Installation keelson, Consumer<Installation> install, String device) {
        Cluster cluster = keelson.cluster();
        Packages release = Packages.ofRelease(RELEASE);
        cluster.load(
                release.image(), keelson.packages().image(), keelson.packages().workloadImage());
        install.accept(new Installation(cluster, release));
        String oldImage = agentImage(keelson);
        var writer = Writer.create(keelson.user(), "upgraded", NODE, "keelson");
        Resource pod = writer.awaitPod(NODE::equals);
        keelson.awaitHealthyVolume(writer.name());
        assertThat(Leftovers.mounts(cluster, NODE)).anyMatch(mount -> mount.startsWith(device));
        writer.awaitProgress(pod);

        keelson.upgrade("--reset-then-reuse-values", "--wait", "--timeout=25m");

        assertThat(agentImage(keelson)).isNotEqualTo(oldImage);
        new Upgrading(keelson).assertAllRun(agentImage(keelson));
        keelson.awaitHealthyVolume(writer.name());
        assertOnlyPaused(writer, pod);

        // The new version must also take down what the old one set up, and set it up again.
        List<Acknowledgement> acknowledged = writer.acknowledgements(pod);
        writer.scale(0);
        keelson.user()
                .await(
                        "the mounts to end",
                        () -> Leftovers.mounts(cluster, NODE).isEmpty());
        writer.scale(1);
        Resource next = writer.awaitPod(NODE::equals);
        writer.awaitProgress(next);
        assertKept(writer, next, acknowledged);
        writer.delete();
        Leftovers.awaitNone(keelson);
    }

    private static String agentImage(Installation keelson) {
        return keelson.agentOn(NODE).text("/spec/containers/0/image");
    }
}
