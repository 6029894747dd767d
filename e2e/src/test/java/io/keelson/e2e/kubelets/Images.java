package io.keelson.e2e.kubelets;

import static org.assertj.core.api.Assertions.assertThat;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.kubelets.Installation;
import io.keelson.devtools.kubelets.Kubectl;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import java.nio.file.Path;

/// An image becomes a claim that a pod uses, and leaves again with what the pod wrote, both through the API server.
record Images(Installation keelson, Path directory) {
    void run() {
        Kubectl kubectl = keelson.user();
        Path tree = Folders.create(directory.resolve("tree"));
        Command.of("sh", "-c", "seq 3000000 >\"$0\"", tree.resolve("numbers")).run();
        Path image = directory.resolve("in.img");
        Command.of("mkfs.ext4", "-q", "-b", 4096, "-d", tree, image, "64M").run();

        plugin("import", image, "pvc/imported", "--via=port-forward");
        plugin("export", "pvc/imported", directory.resolve("same.img"), "--via=direct");
        Command.of("cmp", image, directory.resolve("same.img")).run();
        kubectl.apply("""
                {apiVersion: v1, kind: Pod, metadata: {name: imported, labels: {app: imported}}, spec: {
                  containers: [{name: idle, image: "localhost/keelson-workload:test", volumeMounts: [{name: data, mountPath: /data}]}],
                  volumes: [{name: data, persistentVolumeClaim: {claimName: imported}}]}}""");
        kubectl.awaitReadyPod("imported", _ -> true);
        kubectl.run("exec", "imported", "--", "sh", "-c", "tail -n 1 /data/numbers >/data/unsynced");
        Path out = directory.resolve("out.img");
        plugin("export", "pvc/imported", out, "--via=port-forward");

        Command.of("e2fsck", "-p", out).run();
        assertThat(Command.of("debugfs", "-R", "cat unsynced", out).run()).contains("3000000");
        kubectl.run("delete", "pod/imported", "pvc/imported", "--timeout=2m");
    }

    private void plugin(Object... arguments) {
        keelson.cluster()
                .tool(Path.of(System.getProperty("java.home"), "bin", "java").toString())
                .with("-jar", Build.root().resolve("cli/target/keelson-cli.jar"))
                .with(arguments)
                .run();
    }
}
