package io.keelson.devtools.cluster;

import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.UUID;

/// A cluster's own copy of the kubectl plugin, which outlasts a rebuild and `./dev down`. The plugin's archive is the
/// same folder, with a Java runtime in place of the link to the JDK.
public record PluginFolder(Home home) {
    private static final String JAR = "keelson-cli.jar";
    private static final String CACHE = "classes.aot";
    private static final Path JDK = Path.of(System.getProperty("java.home"));
    private static final String MODULES =
            "java.base,java.logging,java.management,java.naming,java.net.http,java.sql,jdk.net,jdk.unsupported";

    /// Puts this build's plugin on the cluster's `PATH`, unless it is there.
    public Path install() {
        Path copies = home.path().resolve("plugin");
        Path folder = new Build(copies).copyOf("cli", JAR).resolveSibling("");
        Folders.list(copies).stream().filter(other -> !other.equals(folder)).forEach(Folders::delete);
        link(folder.resolve("java"), JDK);
        for (Path source : Folders.list(Build.root().resolve("cli/src/main/sh"))) {
            Path copy = folder.resolve(source.getFileName());
            Folders.unchecked(() ->
                    Files.copy(source, copy, StandardCopyOption.COPY_ATTRIBUTES, StandardCopyOption.REPLACE_EXISTING));
            if (Files.isExecutable(copy)) {
                link(Folders.create(home.path().resolve("bin")).resolve(source.getFileName()), copy);
            }
        }
        return folder;
    }

    /// Makes the plugin start fast. The first time for each build, that takes a run against the cluster.
    ///
    /// @param volumes those that the run may look at; with none, it learns less
    public void train(List<String> volumes) {
        Path folder = install();
        Path directory = Folders.create(Build.root().resolve("cli/target/class-caches"));
        String build = "%s-%s-".formatted(folder.getFileName(), Integer.toHexString(JDK.hashCode()));
        Path shared = directory.resolve(build + volumes.size() + ".aot");
        if (!Files.exists(shared)) {
            Folders.list(directory).stream()
                    .filter(old -> !String.valueOf(old.getFileName()).startsWith(build))
                    .forEach(Folders::delete);
            record(folder, volumes, shared);
        }
        if (Files.exists(shared) && !Files.exists(folder.resolve(CACHE))) {
            Folders.unchecked(() -> Files.copy(shared, folder.resolve(CACHE)));
        }
    }

    public boolean isTrained() {
        return Folders.list(home.path().resolve("plugin")).stream()
                .anyMatch(folder -> Files.exists(folder.resolve(CACHE)));
    }

    /// Writes an archive that needs nothing else but Linux and kubectl. It uses up this copy of the plugin.
    public void pack(List<String> volumes, Path archive) {
        Path installed = install();
        Path folder = Folders.unchecked(() -> Files.move(installed, installed.resolveSibling("kubectl-keelson")));
        Folders.delete(folder.resolve("java"));
        Command.of(JDK.resolve("bin/jlink"), "--output", folder.resolve("java"), "--add-modules", MODULES)
                .with("--strip-java-debug-attributes", "--no-man-pages", "--no-header-files")
                .run();
        Folders.unchecked(() -> Files.copy(Build.root().resolve("LICENSE"), folder.resolve("LICENSE")));
        record(folder, volumes, folder.resolve(CACHE));
        if (!Files.exists(folder.resolve(CACHE))) {
            throw new Failure("The plugin does not work with its own Java runtime.");
        }
        Command.of("tar", "--create", "--gzip", "--owner=0", "--group=0", "--mode=u+rwX,go+rX,go-w")
                .with("--file", archive, "--directory", folder.resolveSibling(""), folder.getFileName())
                .run();
    }

    /// The JVM hands its arguments to a second one as one line of text, so it gets none with a space in it.
    private void record(Path folder, List<String> volumes, Path cache) {
        Command.Result result = Command.of("env", "--chdir", folder, "java/bin/java", "@jvm.options")
                .with("-XX:AOTCacheOutput=draft.aot", "-cp", JAR, "io.keelson.cli.Training")
                .withAll(volumes)
                .withVariable("KUBECONFIG", new Credentials(home.credentials()).kubeconfig(Credentials.ADMINISTRATOR))
                .attempt();
        Path draft = folder.resolve("draft.aot");
        if (result.status() == 0 && Files.exists(draft)) {
            Path beside = cache.resolveSibling(cache.getFileName() + "." + UUID.randomUUID());
            Folders.unchecked(() -> Files.move(Files.move(draft, beside), cache, StandardCopyOption.ATOMIC_MOVE));
        } else {
            System.err.println("The plugin's trial run failed, so it will start slowly:\n" + result.output());
        }
    }

    private static void link(Path link, Path target) {
        Folders.delete(link);
        Folders.unchecked(() -> Files.createSymbolicLink(link, target));
    }
}
