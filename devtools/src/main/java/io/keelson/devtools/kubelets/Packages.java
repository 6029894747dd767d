package io.keelson.devtools.kubelets;

import io.keelson.devtools.cluster.Build;
import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;

/// What a user is given, and the image of the test workloads, in a directory outside the source tree.
public record Packages(Path directory) implements AutoCloseable {
    public static Packages build() {
        var packages = new Packages(Folders.unchecked(() -> Files.createTempDirectory("keelson-packages")));
        try {
            Path root = Build.root();
            Command.of(root.resolve("image/build.sh"), packages.image()).run();
            Command.of(root.resolve("devtools/kubelets/test-image.sh"), "workload", packages.workloadImage())
                    .run();
            Command.of("helm", "package", root.resolve("charts/keelson"), "--destination", packages.directory)
                    .run();
            return packages;
        } catch (RuntimeException failure) {
            packages.close();
            throw failure;
        }
    }

    /// The chart and the image of an earlier commit. They are kept for the next run, so do not close them.
    public static Packages ofRelease(String commit) {
        String output = Command.of(Build.root().resolve("devtools/kubelets/release.sh"), commit)
                .run();
        return new Packages(Path.of(output.lines().toList().getLast()));
    }

    public Path image() {
        return directory.resolve("keelson-image.tar");
    }

    public Path workloadImage() {
        return directory.resolve("workload-image.tar");
    }

    public Path chart() {
        return Folders.list(directory).stream()
                .filter(file -> file.toString().endsWith(".tgz"))
                .findFirst()
                .orElseThrow();
    }

    @Override
    public void close() {
        Folders.delete(directory);
    }
}
