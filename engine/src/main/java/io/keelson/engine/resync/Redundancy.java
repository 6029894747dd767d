package io.keelson.engine.resync;

import io.keelson.engine.block.BaseBatch;
import java.util.function.Consumer;
/// What a session needs of the volume's other copies.

public interface Redundancy {
    int copiesInSync();

    /// Gives the batch again, lent, with as many of its lost blocks repaired as can be.
    void repairBase(long view, long baseLsn, BaseBatch batch, Consumer<BaseBatch> done);

    /// The primary has found its retained WAL damaged, and has given it up.
    void walDamaged();
}
