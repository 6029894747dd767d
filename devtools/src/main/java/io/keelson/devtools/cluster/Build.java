package io.keelson.devtools.cluster;

import io.keelson.devtools.system.Command;
import io.keelson.devtools.system.Failure;
import io.keelson.devtools.system.Folders;
import io.keelson.devtools.system.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/// Keelson's own programs. They run from copies, since a JVM breaks when a rebuild replaces a jar that it has open.
public record Build(Path copies) {
    private static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");

    /// The tests set 1: their agents do not live long enough to repay the optimizing compiler.
    private static final int AGENT_COMPILER_LEVEL = Integer.getInteger("keelson.agentCompilerLevel", 4);

    /// The top of the source tree.
    public static Path root() {
        return Path.of(System.getProperty("keelson.root", ".")).toAbsolutePath().normalize();
    }

    /// The argument that gives a JVM the agent's flags.
    public static String agentOptions() {
        return "@" + optionsFile();
    }

    private static Path optionsFile() {
        return root().resolve("node-agent/jvm.options");
    }

    Command operator() {
        Path jar = copyOf("operator", "keelson-operator.jar");
        return Command.of(JAVA, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx256m", "-jar", jar);
    }

    Command agent() {
        Path jar = copyOf("node-agent", "keelson-agent.jar");
        return Command.of(JAVA, agentOptions(), "-XX:TieredStopAtLevel=" + AGENT_COMPILER_LEVEL)
                .with("-XX:SharedArchiveFile=" + classArchive(jar), "-Xlog:cds=off", "-jar", jar);
    }

    /// Agents start as they do in the image. All clusters of one build share the archive, and a JVM ignores one that
    /// does not fit.
    private static Path classArchive(Path jar) {
        Path directory = root().resolve("node-agent/target/class-archives");
        Path archive = directory.resolve(jar.getName(jar.getNameCount() - 2) + ".jsa");
        if (!Files.exists(archive)) {
            Folders.list(Folders.create(directory)).stream()
                    .filter(old -> old.toString().endsWith(".jsa"))
                    .forEach(Folders::delete);
            Command.of(root().resolve("image/archive-classes.sh"), JAVA, optionsFile(), jar, archive)
                    .with("--metrics-address", Ports.LOOPBACK + ":0")
                    .run();
        }
        return archive;
    }

    Path copyOf(String module, String jarName) {
        Path target = root().resolve(module).resolve("target");
        Path jar = target.resolve(jarName);
        if (!Files.exists(jar)) {
            throw new Failure(jar + " has not been built. Run ./dev up.");
        }
        var files = new ArrayList<>(Folders.list(target.resolve("lib")));
        files.add(jar);
        Path copy = copies.resolve(module + "-" + checksum(files));
        if (!Files.exists(copy)) {
            Folders.unchecked(() -> {
                Path draft = Files.createTempDirectory(Folders.create(copies), "draft");
                Folders.create(draft.resolve("lib"));
                for (Path file : files) {
                    // An archive of classes fits only jars of the same size and time.
                    Files.setLastModifiedTime(
                            Files.copy(file, draft.resolve(target.relativize(file))), FileTime.fromMillis(1000));
                }
                return Files.move(draft, copy);
            });
        }
        return copy.resolve(jarName);
    }

    private static String checksum(List<Path> files) {
        var checksum = new CRC32C();
        files.forEach(file -> checksum.update(Folders.unchecked(() -> Files.readAllBytes(file))));
        return Long.toHexString(checksum.getValue());
    }
}
