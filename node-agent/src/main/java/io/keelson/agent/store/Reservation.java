package io.keelson.agent.store;

import io.keelson.agent.host.DiskFile;
import io.keelson.agent.host.Loop;
import io.keelson.agent.host.Turns;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;

/// Disk space held for a rebuild, as a file that shrinks just ahead of the data that replaces it.
final class Reservation {
    private final StoreWork work;
    private final StoreDirectory directory;

    /// Resizes run one at a time, so that a late one cannot undo the next rebuild's.
    private final Turns turns = new Turns();

    private long bytes;

    Reservation(StoreWork work, StoreDirectory directory) {
        this.work = work;
        this.directory = directory;
    }

    /// `done` gets the reason if the space is not to be had. That is no failure of the store.
    void secure(long wanted, Consumer<Optional<String>> done) {
        bytes = wanted;
        inTurn(() -> allocate(wanted), done);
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

    private Optional<String> allocate(long wanted) throws IOException {
        try (DiskFile file = directory.disk().create(directory.reservation())) {
            if (wanted > 0) {
                file.allocate(wanted);
            }
            return Optional.empty();
        } catch (IOException refused) {
            directory.disk().delete(directory.reservation());
            return Optional.of("cannot reserve " + wanted + " bytes for the rebuild: " + refused.getMessage()
                    + ". Free some space on that disk, or replace the replica.");
        }
    }

    private Optional<String> truncate(long left) throws IOException {
        if (left == 0) {
            directory.disk().delete(directory.reservation());
        } else {
            try (DiskFile file = directory.disk().open(directory.reservation())) {
                file.truncate(left);
            }
        }
        return Optional.empty();
    }

    private void inTurn(Loop.DiskWork<Optional<String>> resize, Consumer<Optional<String>> done) {
        turns.add(() -> work.compute(
                resize,
                refusal -> {
                    turns.next();
                    done.accept(refusal);
                },
                () -> {}));
    }
}
