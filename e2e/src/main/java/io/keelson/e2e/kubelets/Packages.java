package io.keelson.e2e.kubelets;

import io.keelson.e2e.cluster.Build;
import io.keelson.e2e.system.Command;
import io.keelson.e2e.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;

/// What a user is given, and the image of the test workloads, in a directory outside the source tree.
public record Packages(Path directory) implements AutoCloseable {
    public static Packages build() {
        var packages = new Packages(Folders.unchecked(() -> Files.createTempDirectory("keelson-packages")));
        try {
            Path root = Build.root();
            Command.of(root.resolve("image/build.sh"), packages.image()).run();
            Command.of(root.resolve("e2e/kubelets/test-image.sh"), "workload", packages.workloadImage())
                    .run();
            Command.of("helm", "package", root.resolve("charts/keelson"), "--destination", packages.directory)
                    .run();
            return packages;
        } catch (RuntimeException failure) {
            packages.close();
            throw failure;
        }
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
