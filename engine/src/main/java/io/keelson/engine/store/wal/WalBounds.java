package io.keelson.engine.store.wal;

/// The WAL starts with `firstGroup` in `firstSegment`, and held all groups below `nextGroup`.
public record WalBounds(long firstSegment, long firstGroup, long nextGroup) {}
