package io.keelson.engine.store.rebuild;

import io.keelson.engine.host.DiskFile;
import io.keelson.engine.host.Loop;
import io.keelson.engine.host.Turns;
import io.keelson.engine.store.disk.FreeSpace;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.format.StoreDirectory;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;

/// Disk space held for a rebuild, as a file that shrinks just ahead of the data that replaces it.
public final class Reservation {
    private final StoreWork work;
    private final StoreDirectory directory;

    /// Shared by the disk's stores: each check of the free space must see the reservations before it.
    private final Turns turns;

    private final FreeSpace room;
    private long bytes;

    public Reservation(StoreWork work, StoreDirectory directory, Turns turns, FreeSpace room) {
        this.work = work;
        this.directory = directory;
        this.turns = turns;
        this.room = room;
    }

    /// `done` gets the reason if the space is not to be had. That is no failure of the store.
    public void secure(long wanted, Consumer<Optional<String>> done) {
        bytes = wanted;
        inTurn(() -> allocate(wanted), refusal -> {
            if (refusal.isPresent()) {
                bytes = 0;
            }
            done.accept(refusal);
        });
    }

    void consume(long used) {
        shrinkTo(Math.max(0, bytes - used));
    }

    void shrinkTo(long left) {
        if (left < bytes) {
            bytes = left;
            inTurn(() -> truncate(left), _ -> {});
        }
    }

    public void delete() throws IOException {
        directory.disk().delete(directory.reservation());
    }

    /// It checks first, since an allocation that fails has filled the disk for a moment.
    private Optional<String> allocate(long wanted) throws IOException {
        delete();
        if (wanted == 0) {
            return Optional.empty();
        }
        long free = directory.disk().freeBytes();
        if (free - room.keptBytes() < wanted) {
            return refusal(wanted, "the disk has " + free + " free, and keeps " + room.keptBytes() + " in reserve");
        }
        try (DiskFile file = directory.disk().create(directory.reservation())) {
            file.allocate(wanted);
            return Optional.empty();
        } catch (IOException refused) {
            delete();
            return refusal(wanted, String.valueOf(refused.getMessage()));
        }
    }

    private static Optional<String> refusal(long wanted, String cause) {
        return Optional.of("cannot reserve " + wanted + " bytes for the rebuild: " + cause
                + ". Free some space on that disk, or replace the replica.");
    }

    private Optional<String> truncate(long left) throws IOException {
        if (left == 0) {
            delete();
        } else {
            try (DiskFile file = directory.disk().open(directory.reservation())) {
                file.truncate(left);
            }
        }
        return Optional.empty();
    }

    private void inTurn(Loop.DiskWork<Optional<String>> resize, Consumer<Optional<String>> done) {
        turns.add(() -> work.compute(resize, done, turns::next));
    }
}
