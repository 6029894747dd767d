package io.keelson.engine.client;

import io.keelson.engine.wire.Operation;
import io.keelson.engine.wire.Outcome;
import java.util.function.Consumer;

/// An operation that the attachment holds until it is answered. It owns a reference to its data.
final class Piece {
    final Operation operation;
    private final Consumer<Outcome> answered;
    private final Consumer<BlockDevice.Failure> failed;
    /// Its number on the connection that it was last sent on.
    long id;

    Piece(Operation operation, Consumer<Outcome> answered, Consumer<BlockDevice.Failure> failed) {
        this.operation = operation;
        this.answered = answered;
        this.failed = failed;
    }

    boolean writes() {
        return operation instanceof Operation.Writing;
    }

    /// Whether `outcome` can answer this read or description.
    boolean fits(Outcome outcome) {
        return switch (outcome) {
            case Outcome.Data(var blocks) ->
                operation instanceof Operation.Read && blocks.readableBytes() == operation.weight();
            case Outcome.Described(var allocation) ->
                operation instanceof Operation.Describe
                        && allocation.runBlocks().stream().anyMatch(blocks -> blocks > 0);
            case Outcome.Damaged _ -> true;
            case Outcome.Committed _, Outcome.NoRoom _ -> false;
        };
    }

    void answer(Outcome outcome) {
        if (outcome instanceof Outcome.Damaged) {
            fail(BlockDevice.Failure.DAMAGED);
        } else {
            release();
            answered.accept(outcome);
        }
    }

    void fail(BlockDevice.Failure failure) {
        release();
        failed.accept(failure);
    }

    private void release() {
        if (operation instanceof Operation.Writing writing) {
            writing.release();
        }
    }
}
