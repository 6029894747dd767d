package io.keelson.engine.node;

import io.keelson.authority.Authority;
import io.keelson.authority.StoreState;
import io.keelson.engine.host.Alarm;
import io.keelson.engine.host.Disk;
import io.keelson.engine.host.Loop;
import io.keelson.engine.store.DiskStores;
import io.keelson.engine.store.NodeDisk;
import io.keelson.engine.store.disk.DiskLimits;
import io.keelson.engine.store.disk.StoreSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A node's data directories, each of which holds a disk or is waiting for one. None holds up another.
///
/// A disk is lost only when every directory is known to belong to some other disk. Until then it may come back.
public final class NodeDisks {
    private static final Duration START_TIMEOUT = Duration.ofSeconds(3);
    private static final NodeDisk.Trouble LOST =
            new NodeDisk.Trouble(StoreState.LOST, "the disk that held the store is no longer on this node");
    private static final NodeDisk.Trouble UNREAD =
            new NodeDisk.Trouble(StoreState.OPENING, "the disk has not been read yet");

    private final Loop loop;
    private final StoreSettings settings;
    private final Map<String, Directory> directories = new TreeMap<>();
    private final Map<String, NodeDisk> known = new TreeMap<>();
    private final Alarm startDeadline;
    private Consumer<List<Found>> onFound = _ -> {};

    /// Gathers what the disks hold, until each has answered or the time is up.
    private @Nullable List<Found> starting = new ArrayList<>();

    record Found(String replica, NodeDisk disk, Authority authority) {}

    /// @param failure why its stores cannot be read, if they cannot
    public record Status(@Nullable String failure, boolean hung, boolean full, NodeDisk.Usage usage) {}

    /// @param id of the disk that is there, or belongs there
    /// @param trouble absent once the disk has been read
    private record Directory(@Nullable String id, @Nullable OpenDisk disk, NodeDisk.@Nullable Trouble trouble) {}

    NodeDisks(Loop loop, List<String> names, StoreSettings settings) {
        this.loop = loop;
        this.settings = settings;
        this.startDeadline = new Alarm(loop, this::finishStarting);
        names.forEach(name -> directories.put(name, new Directory(null, null, UNREAD)));
    }

    /// Takes a disk into use.
    ///
    /// @param released runs once the disk has been taken away again, and no call on it is left
    public void arrived(String directory, String id, Disk disk, DiskLimits limits, Runnable released) {
        NodeDisk nodeDisk = byId(id);
        var stores = new DiskStores(disk, loop, settings.forCapacity(limits.capacityBytes()), nodeDisk::changed);
        var adopted = new OpenDisk(stores, released);
        replace(directory, new Directory(id, adopted, UNREAD));
        adopted.read(
                nodeDisk,
                found -> {
                    stores.room().measure(limits);
                    directories.put(directory, new Directory(id, adopted, null));
                    nodeDisk.insert(stores);
                    announce(found);
                },
                cause -> {
                    directories.put(directory, new Directory(id, adopted, failure(cause)));
                    review();
                    announce(List.of());
                });
    }

    /// Closes the stores of a directory, if any are open, and says why it has no disk.
    ///
    /// @param id of the disk that belongs there, if that is known
    public void away(String directory, @Nullable String id, String cause) {
        var empty = new Directory(id, null, failure(cause));
        if (!empty.equals(directories.get(directory))) {
            replace(directory, empty);
            announce(List.of());
        }
    }

    /// Has the free space measured, and says how the directory stood before that.
    public Status look(String directory, @Nullable DiskLimits limits) {
        Directory entry = directories.getOrDefault(directory, new Directory(null, null, UNREAD));
        Optional<DiskStores> stores = Optional.ofNullable(entry.disk).map(OpenDisk::stores);
        if (limits != null && entry.trouble == null) {
            stores.ifPresent(open -> open.room().measure(limits));
        }
        return new Status(
                entry.trouble == null || entry.trouble.equals(UNREAD) ? null : entry.trouble.detail(),
                stores.filter(open -> open.scheduler().isHung()).isPresent(),
                stores.filter(open -> open.room().isFull()).isPresent(),
                entry.id == null ? NodeDisk.Usage.NONE : byId(entry.id).usage());
    }

    /// @param listener gets the stores whose authority can be read, the latest first: once for the disks that answer
    ///     in time, and then for each that comes later
    void start(Consumer<List<Found>> listener) {
        onFound = listener;
        startDeadline.set(START_TIMEOUT);
    }

    NodeDisk byId(String id) {
        return known.computeIfAbsent(id, _ -> new NodeDisk(absence(id)));
    }

    /// The disks that may hold a store of which nothing else is known. One that has never been seen counts on its
    /// own.
    List<NodeDisk> all() {
        return directories.values().stream()
                .map(directory -> directory.id == null ? new NodeDisk(UNREAD) : byId(directory.id))
                .toList();
    }

    boolean areAllRead() {
        return directories.values().stream().allMatch(directory -> directory.trouble == null);
    }

    void stop() {
        startDeadline.cancel();
        directories.values().stream()
                .flatMap(directory -> Optional.ofNullable(directory.disk).stream())
                .forEach(OpenDisk::stop);
    }

    private void replace(String name, Directory next) {
        Directory previous = directories.put(name, next);
        review();
        if (previous != null && previous.disk != null) {
            previous.disk.release();
        }
    }

    private void review() {
        List.copyOf(known.keySet()).stream()
                .filter(id ->
                        directories.values().stream().noneMatch(each -> id.equals(each.id) && each.trouble == null))
                .forEach(id -> byId(id).vacate(absence(id)));
    }

    private NodeDisk.Trouble absence(String id) {
        return directories.values().stream()
                .filter(directory -> directory.id == null || directory.id.equals(id))
                .sorted(Comparator.comparing(directory -> directory.id == null))
                .flatMap(directory -> Optional.ofNullable(directory.trouble).stream())
                .findFirst()
                .orElse(LOST);
    }

    private static NodeDisk.Trouble failure(String cause) {
        return new NodeDisk.Trouble(StoreState.FAILED, cause);
    }

    private void announce(List<Found> found) {
        if (starting == null) {
            onFound.accept(latestFirst(found));
            return;
        }
        starting.addAll(found);
        if (directories.values().stream().noneMatch(directory -> UNREAD.equals(directory.trouble))) {
            finishStarting();
        }
    }

    private void finishStarting() {
        List<Found> found = starting;
        starting = null;
        startDeadline.cancel();
        if (found != null) {
            onFound.accept(latestFirst(found));
        }
    }

    private static List<Found> latestFirst(List<Found> found) {
        return found.stream()
                .sorted(Comparator.comparingLong((Found store) -> store.authority.revision())
                        .reversed())
                .toList();
    }
}
