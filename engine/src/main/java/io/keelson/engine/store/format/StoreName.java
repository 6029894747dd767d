package io.keelson.engine.store.format;

/// Whose store it is (P1).
public record StoreName(String clusterId, String volumeId, String replica) {}
