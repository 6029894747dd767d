package io.keelson.engine.client;

import io.keelson.engine.client.BlockDevice.Failure;
import io.keelson.engine.host.Loop;
import io.keelson.engine.wire.Operation;
import io.keelson.engine.wire.Outcome;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// Completes one request when all of its pieces have been answered.
final class SplitRequest {
    private final Traffic traffic;
    private final long length;
    private final long beganNanos;
    private final Runnable completed;
    private final Consumer<Failure> failed;
    private @Nullable Failure failure;
    private int open;

    SplitRequest(Traffic traffic, long length, Runnable completed, Consumer<Failure> failed) {
        this.traffic = traffic;
        this.length = length;
        this.beganNanos = traffic.begin();
        this.completed = completed;
        this.failed = failed;
    }

    Piece piece(Operation operation, Consumer<Outcome> answered) {
        open++;
        return new Piece(
                operation,
                outcome -> {
                    answered.accept(outcome);
                    finish();
                },
                cause -> {
                    failure = cause;
                    finish();
                });
    }

    /// Called once, after the last piece was made. A request of length 0 has none.
    void close(Loop loop) {
        if (open == 0) {
            open++;
            loop.soon(this::finish);
        }
    }

    private void finish() {
        if (--open > 0) {
            return;
        }
        traffic.end(beganNanos, length, failure == null);
        if (failure == null) {
            completed.run();
        } else {
            failed.accept(failure);
        }
    }
}
