package io.keelson.e2e.cluster;

import io.keelson.e2e.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/// A cluster's own copy of the kubectl plugin, laid out as in its archive. It outlasts a rebuild and `./dev down`.
record PluginFolder(Home home) {
    void install() {
        Path copies = home.path().resolve("plugin");
        Folders.delete(copies);
        Path folder = new Build(copies).copyOf("cli", "keelson-cli.jar").resolveSibling("");
        Folders.unchecked(() -> Files.createSymbolicLink(folder.resolve("java"), Path.of(System.getProperty("java.home"))));
        for (Path script : Folders.list(Build.root().resolve("cli/src/main/sh"))) {
            Path copy = folder.resolve(script.getFileName());
            Path link = Folders.create(home.path().resolve("bin")).resolve(script.getFileName());
            Folders.unchecked(() -> Files.copy(script, copy, StandardCopyOption.COPY_ATTRIBUTES));
            Folders.delete(link);
            Folders.unchecked(() -> Files.createSymbolicLink(link, copy));
        }
    }
}
