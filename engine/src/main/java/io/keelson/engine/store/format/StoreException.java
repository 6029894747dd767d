package io.keelson.engine.store.format;

import io.keelson.authority.StoreState;
import io.keelson.engine.host.Disk;
import io.keelson.engine.host.Loop;
import java.io.IOException;
import java.nio.file.NoSuchFileException;

/// Why a store cannot be used, when the disk itself reported no error.
public final class StoreException extends IOException {
    private final StoreState state;

    private StoreException(StoreState state, String message) {
        super(message);
        this.state = state;
    }

    public static StoreException damaged(String message) {
        return new StoreException(StoreState.DAMAGED, message);
    }

    /// Reads what has passed its checksum, and calls it damage if it makes no sense. Any unchecked exception would
    /// halt the agent, with all its other stores, at every start.
    public static <T> T malformedAsDamage(Loop.DiskWork<T> reading) throws IOException {
        try {
            return reading.run();
        } catch (IllegalArgumentException | IllegalStateException | IndexOutOfBoundsException malformed) {
            throw damaged("a file passes its checksum, but makes no sense: " + malformed);
        }
    }

    public static StoreException blocked(String message) {
        return new StoreException(StoreState.BLOCKED, message);
    }

    public static StoreException lost(String message) {
        return new StoreException(StoreState.LOST, message);
    }

    /// Nothing is wrong with the data, so the store is opened again once the disk answers.
    public static StoreException hung(String message) {
        return new StoreException(StoreState.OPENING, message);
    }

    /// The state of a store that failed with `cause`.
    public static StoreState stateAfter(IOException cause) {
        return switch (cause) {
            case StoreException refused -> refused.state;
            case Disk.LockRefusedException _ -> StoreState.BLOCKED;
            case NoSuchFileException _ -> StoreState.DAMAGED;
            default -> StoreState.FAILED;
        };
    }
}
