package io.keelson.cli.recover;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.keelson.cli.recover.Finding.State;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What comes next for one volume.
record Step(State state, @Nullable String message, List<HasMetadata> writes) {
    static final Step DONE = done(null);

    static Step done(@Nullable String advice) {
        return new Step(State.Recovered, advice, List.of());
    }

    static Step write(HasMetadata object) {
        return new Step(State.Found, null, List.of(object));
    }

    static Step waiting(String message) {
        return new Step(State.Waiting, message, List.of());
    }

    static Step blocked(String message) {
        return new Step(State.Blocked, message, List.of());
    }
}
