package io.keelson.agent.disks;

import io.keelson.agent.linux.LinuxDisk;
import io.keelson.engine.host.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/// Finds the mistakes in `--data-dir` that are better refused than waited out. It writes nothing, and passes over a
/// disk that fails or hangs: the agent runs without that.
public final class StartChecks {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private StartChecks() {}

    private record Finding(Path directory, Optional<String> id, Optional<String> mistake) {}

    /// Returns what is wrong, and what to do about it.
    public static Optional<String> mistakeIn(Collection<Path> directories) {
        List<CompletableFuture<Finding>> findings = directories.stream()
                .map(path -> briefly(() -> examine(path), new Finding(path, Optional.empty(), Optional.empty())))
                .toList();
        var byId = new HashMap<String, Path>();
        for (Finding finding : findings.stream().map(CompletableFuture::join).toList()) {
            Optional<String> mistake = finding.mistake.or(() -> finding.id
                    .map(id -> byId.put(id, finding.directory))
                    .map(twin ->
                            "%s and %s have the same disk ID, so one is a copy of the other. Give only one of them."
                                    .formatted(twin, finding.directory)));
            if (mistake.isPresent()) {
                return mistake;
            }
        }
        return Optional.empty();
    }

    /// Reads from a disk on another thread, and gives `otherwise` if that takes too long.
    public static <T> CompletableFuture<T> briefly(Supplier<T> reading, T otherwise) {
        return CompletableFuture.supplyAsync(
                        reading,
                        task -> Thread.ofPlatform().name("disk-check").daemon().start(task))
                .completeOnTimeout(otherwise, TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    }

    private static Finding examine(Path directory) {
        Optional<Path> file = Optional.of(directory);
        while (file.isPresent() && !Files.exists(file.get())) {
            file = file.map(Path::getParent);
        }
        if (file.filter(Files::isRegularFile).isPresent()) {
            return refuse(directory, "%s is not a directory. Choose another --data-dir.".formatted(file.get()));
        }
        try {
            if (Files.exists(directory.resolve(DataDirectory.LOCK))) {
                new LinuxDisk(directory, directory).lock(DataDirectory.LOCK).close();
            }
            return new Finding(directory, DataDirectory.storedId(directory), Optional.empty());
        } catch (Disk.LockRefusedException refusal) {
            return refuse(
                    directory,
                    refusal.getMessage() + ". Nothing was changed. Each --data-dir must be given once, to one agent,"
                            + " and be on a filesystem that can lock.");
        } catch (IOException failure) {
            LoggerFactory.getLogger(StartChecks.class).warn("Cannot check {}: {}", directory, failure.getMessage());
            return new Finding(directory, Optional.empty(), Optional.empty());
        }
    }

    private static Finding refuse(Path directory, String mistake) {
        return new Finding(directory, Optional.empty(), Optional.of("Cannot start: " + mistake));
    }
}
