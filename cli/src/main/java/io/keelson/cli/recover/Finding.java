package io.keelson.cli.recover;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// One lost volume, and how far it has come back. Scripts rely on the names of the fields.
///
/// @param storesFound of its voters' stores
/// @param message the cause and the next step
/// @param writes the objects that bring it further, for `kubectl apply` too
record Finding(
        String name,
        String volumeId,
        long sizeBytes,
        @Nullable String claim,
        int storesFound,
        int voters,
        List<String> snapshots,
        State state,
        @Nullable String message,
        List<HasMetadata> writes,
        @JsonIgnore RecoveryRequest.Identity identity) {
    enum State {
        /// Its `writes` are yet to be made.
        Found,
        /// For the operator.
        Waiting,
        Recovered,
        /// It needs a person.
        Blocked
    }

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

    String line() {
        return name + ": " + message;
    }
}
