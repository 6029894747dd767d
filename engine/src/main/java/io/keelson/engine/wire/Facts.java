package io.keelson.engine.wire;

import io.keelson.authority.Position;
import io.keelson.engine.block.History;
import io.keelson.engine.block.RebuildProgress;
import org.jspecify.annotations.Nullable;

/// What a replica states about its store. It never says what should be done about it (R2).
///
/// @param history the durable log from the floor on; the floor is the last record known to be committed
/// @param rebuild present while the store is incomplete
/// @param session the live session, or 0
/// @param newestSnapshot the number of the newest snapshot that the store has, or 0
public record Facts(
        String storeId, History history, @Nullable RebuildProgress rebuild, long session, long newestSnapshot) {
    public Position head() {
        return history.head();
    }

    public Position floor() {
        return history.positionAt(history.firstLsn());
    }

    public boolean readyForQuorum() {
        return rebuild == null;
    }
}
