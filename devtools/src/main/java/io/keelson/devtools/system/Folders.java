package io.keelson.devtools.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;

/// File operations for code that can do nothing about their failure but report it.
public final class Folders {
    private Folders() {}

    public interface Operation<T> {
        T run() throws IOException;
    }

    public static <T> T unchecked(Operation<T> operation) {
        try {
            return operation.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /// Makes a directory, and its parents, that only this user can enter.
    public static Path create(Path directory) {
        var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
        return unchecked(() -> Files.createDirectories(directory, ownerOnly));
    }

    /// Replaces a file in one step, with one that only this user can read.
    public static Path write(Path file, String text) {
        return unchecked(() -> {
            Path draft = Files.createTempFile(create(file.resolveSibling(".").normalize()), "draft", null);
            return Files.move(Files.writeString(draft, text), file, ATOMIC_MOVE);
        });
    }

    /// Empty if the file is gone, as those of an ending process under `/proc` may be at any moment.
    public static Optional<String> read(Path file) {
        try {
            return Optional.of(new String(Files.readAllBytes(file), UTF_8).strip());
        } catch (IOException e) {
            if (Files.exists(file) && !file.startsWith("/proc")) {
                throw new UncheckedIOException(e);
            }
            return Optional.empty();
        }
    }

    /// A text from the class path.
    public static String resource(String name) {
        return unchecked(() -> {
            try (var input = requireNonNull(Folders.class.getResourceAsStream(name))) {
                return new String(input.readAllBytes(), UTF_8);
            }
        });
    }

    public static List<Path> list(Path directory) {
        if (!Files.isDirectory(directory)) {
            return List.of();
        }
        return unchecked(() -> {
            try (var entries = Files.list(directory)) {
                return entries.sorted().toList();
            }
        });
    }

    /// The disk space that a tree takes, which for sparse files is less than their length.
    public static long usedBytes(Path path) {
        // Files come and go while du walks, which it reports and survives: only its last line counts.
        String output = Command.of("du", "--summarize", "--block-size=1", path)
                .attempt()
                .output();
        String total = output.lines().toList().getLast().replaceAll("\\D.*", "");
        return total.isEmpty() ? 0 : Long.parseLong(total);
    }

    /// Deletes a tree, if it is there, without following links.
    public static void delete(Path path) {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            list(path).forEach(Folders::delete);
        }
        unchecked(() -> Files.deleteIfExists(path));
    }
}
