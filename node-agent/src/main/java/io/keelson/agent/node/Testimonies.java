package io.keelson.agent.node;

import io.keelson.authority.Testimony;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/// What this node has told the operator that it holds (A9). While the API server and the stores agree, that is
/// nothing.
final class Testimonies {
    private final NodeListener listener;
    private final Map<String, Testimony> given = new TreeMap<>();

    Testimonies(NodeListener listener) {
        this.listener = listener;
    }

    void give(Testimony testimony) {
        if (!testimony.equals(given.put(testimony.volumeId(), testimony))) {
            listener.testimonyChanged(testimony.volumeId(), Optional.of(testimony));
        }
    }

    void withdraw(String volumeId) {
        if (given.remove(volumeId) != null) {
            listener.testimonyChanged(volumeId, Optional.empty());
        }
    }

    Optional<Testimony> about(String volumeId) {
        return Optional.ofNullable(given.get(volumeId));
    }

    List<String> volumeIds() {
        return List.copyOf(given.keySet());
    }
}
