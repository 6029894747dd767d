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

    String line() {
        return name + ": " + message;
    }
}
