package io.keelson.agent.transfer;

import org.jspecify.annotations.Nullable;

/// What a Transfer lets one key do.
///
/// @param volumeId absent for an import
/// @param replica the retired one to read; absent if the volume's authority grants the transfer a snapshot
public record Grant(
        String transfer,
        String fingerprint,
        String volumeName,
        @Nullable String volumeId,
        @Nullable String replica,
        boolean includeUncommitted) {}
