package io.keelson.authority;

/// An order to go on from one replica alone.
///
/// @param epoch the epoch at which the person saw the volume stuck. The order is decided once, and is void at
///     every other epoch, so one that is left behind never fires again.
public record SalvageOrder(String replica, long epoch) {}
