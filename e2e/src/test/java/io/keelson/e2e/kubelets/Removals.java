package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.cluster.Resource;
import io.keelson.devtools.kubelets.Cluster;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Writer;
import java.nio.file.Path;
import java.util.List;

/// The commands of docs/install.md for removing Keelson, and those that get a claim back afterwards.
record Removals(Installation keelson) {
    private static final String LIMIT = "--timeout=2m";

    void deleteDefinitions() {
        List<String> names = keelson.user().list("crd").stream()
                .map(Resource::name)
                .filter(name -> name.endsWith(".keelson.io"))
                .toList();
        keelson.user().command("delete", "crd", LIMIT).withAll(names).run();
    }

    void deleteNamespace() {
        keelson.user().run("delete", "namespace", Installation.NAMESPACE, LIMIT);
    }

    /// Leaves the cluster with no trace of the claim, as a loss of etcd would.
    void deleteClaims() {
        keelson.user().run("delete", "deployment,pvc,pv", "--all", LIMIT);
    }

    void stop(Writer writer) {
        writer.scale(0);
        keelson.user()
                .await(
                        "the volume to be detached",
                        () -> keelson.user().list("volumeattachments").isEmpty());
    }

    void reinstallAndRecover() {
        keelson.install();
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        assertThat(keelson.cluster()
                        .tool(java)
                        .with("-jar", Build.root().resolve("cli/target/keelson-cli.jar"), "recover")
                        .run())
                .contains("Recovered");
    }

    void wipe() {
        Cluster.NODES.forEach(
                node -> keelson.cluster().on(node, "find", "/var/lib/keelson", "-mindepth", "1", "-delete"));
    }
}
