package io.keelson.engine.replica;

import io.keelson.authority.StoreState;
import io.keelson.engine.store.Store;

/// Where a replica is in its life. A retired one passes through the same states, and never serves.
///
/// ```text
/// Opening -> Serving -> Retiring -> Retired        from any state:
///    ^                                               the store fails  -> Failed
///    +-- Failed, after a wait                        the disk is away -> AwaitingDisk
///    +-- AwaitingDisk, once it is back               the node lets go -> Closed
/// ```
sealed interface ReplicaState {
    /// What the replica reports.
    Condition condition();

    /// @param keptBytes the space that a retired store takes up
    record Condition(StoreState state, String detail, long keptBytes) {
        static final Condition OPENING = new Condition(StoreState.OPENING, "", 0);
        static final Condition READY = new Condition(StoreState.READY, "", 0);

        Condition with(StoreState next, String cause) {
            return new Condition(next, cause, keptBytes);
        }

        static Condition retired(long keptBytes) {
            return new Condition(StoreState.RETIRED, "", keptBytes);
        }
    }

    /// It goes on showing what came before, so that a store which fails at each try does not seem to recover.
    record Opening(Condition condition) implements ReplicaState {}

    record Serving(Store store, Roles roles) implements ReplicaState {
        @Override
        public Condition condition() {
            return Condition.READY;
        }
    }

    record Failed(Condition condition) implements ReplicaState {}

    record AwaitingDisk(Condition condition) implements ReplicaState {}

    /// What was publishing ends, and the store records the retirement and closes.
    record Retiring(Condition condition) implements ReplicaState {}

    record Retired(Condition condition) implements ReplicaState {}

    record Closed(Condition condition) implements ReplicaState {}
}
