package io.keelson.engine.simulation.fake;

import io.keelson.engine.simulation.fake.Inode.Directory;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/// The names on a disk. A change is atomic, and is durable once a directory that it touches is synced. A power cut
/// keeps any of the others, but none without an earlier change to the same name.
final class Namespace {
    private final Directory root = new Directory();
    private final List<Change> unsynced = new ArrayList<>();

    /// What processes see now, all of it durable.
    Namespace copy() {
        var copy = new Namespace();
        fill(copy.root, root);
        return copy;
    }

    /// Adds to a directory what it has on another disk, durably.
    void addAll(String path, Namespace other) throws IOException {
        fill(directory(path), other.directory(path));
    }

    private static Directory fill(Directory target, Directory source) {
        source.cached.forEach((name, inode) -> target.cached.put(
                name,
                switch (inode) {
                    case FileContent file -> file.copy();
                    case Directory directory -> fill(new Directory(), directory);
                }));
        target.durable.putAll(target.cached);
        return target;
    }

    Optional<Inode> find(String path) {
        Inode inode = root;
        for (String name : path.isEmpty() ? new String[0] : path.split("/", -1)) {
            inode = inode instanceof Directory directory ? directory.cached.get(name) : null;
        }
        return Optional.ofNullable(inode);
    }

    Inode findOrAdd(String path, Supplier<Inode> fresh) throws IOException {
        Name name = name(path);
        if (name.inode() == null) {
            record(new Change(null, name, fresh.get()));
        }
        return name.inode();
    }

    void rename(String from, String to) throws IOException {
        Inode inode = find(from).orElseThrow(() -> new NoSuchFileException(from));
        if (find(to).isPresent()) {
            throw new FileAlreadyExistsException(to);
        }
        record(new Change(name(from), name(to), inode));
    }

    /// Takes a tree apart from its leaves up, so a power cut can leave any part of it.
    void delete(String path) throws IOException {
        Inode inode = find(path).orElse(null);
        for (String child : list(path)) {
            delete(path + "/" + child);
        }
        if (inode != null) {
            record(new Change(name(path), null, inode));
        }
    }

    List<String> list(String path) {
        return find(path).orElse(null) instanceof Directory directory
                ? List.copyOf(directory.cached.keySet())
                : List.of();
    }

    /// Every file at or under `path`, by its path.
    NavigableMap<String, FileContent> files(String path) {
        var files = new TreeMap<String, FileContent>();
        if (find(path).orElse(null) instanceof FileContent file) {
            files.put(path, file);
        }
        list(path).forEach(child -> files.putAll(files(path.isEmpty() ? child : path + "/" + child)));
        return files;
    }

    void sync(String path) throws IOException {
        Directory directory = directory(path);
        var due = new ArrayList<Change>();
        for (Change change : unsynced.reversed()) {
            if (change.touches(directory) || due.stream().anyMatch(change::sharesNameWith)) {
                due.add(change);
            }
        }
        for (Change change : due.reversed()) {
            change.applyTo(each -> each.durable);
            unsynced.remove(change);
        }
    }

    void loseUnsynced(RandomGenerator random) {
        var lost = new ArrayList<Change>();
        for (Change change : unsynced) {
            if (random.nextBoolean() || lost.stream().anyMatch(change::sharesNameWith)) {
                lost.add(change);
            } else {
                change.applyTo(directory -> directory.durable);
            }
        }
        unsynced.clear();
        dropCache(root);
    }

    private static void dropCache(Directory directory) {
        directory.cached.clear();
        directory.cached.putAll(directory.durable);
        for (Inode child : directory.cached.values()) {
            if (child instanceof Directory below) {
                dropCache(below);
            }
        }
    }

    private void record(Change change) {
        change.applyTo(directory -> directory.cached);
        unsynced.add(change);
    }

    private Name name(String path) throws IOException {
        int slash = path.lastIndexOf('/');
        return new Name(directory(path.substring(0, Math.max(0, slash))), path.substring(slash + 1));
    }

    private Directory directory(String path) throws IOException {
        if (find(path).orElse(null) instanceof Directory directory) {
            return directory;
        }
        throw new NoSuchFileException(path);
    }

    private record Name(Directory directory, String name) {
        Inode inode() {
            return directory.cached.get(name);
        }
    }

    private record Change(@Nullable Name removed, @Nullable Name added, Inode inode) {
        void applyTo(Function<Directory, Map<String, Inode>> entries) {
            if (removed != null) {
                entries.apply(removed.directory).remove(removed.name);
            }
            if (added != null) {
                entries.apply(added.directory).put(added.name, inode);
            }
        }

        boolean touches(Directory directory) {
            return (removed != null && removed.directory.equals(directory))
                    || (added != null && added.directory.equals(directory));
        }

        boolean sharesNameWith(Change other) {
            return other.names(removed) || other.names(added);
        }

        private boolean names(@Nullable Name name) {
            return name != null && (name.equals(removed) || name.equals(added));
        }
    }
}
