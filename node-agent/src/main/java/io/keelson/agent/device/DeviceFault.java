package io.keelson.agent.device;

import java.util.List;

/// Why pods can no longer use a volume that is attached to their node. Only a new mount helps them.
///
/// @param pods their UIDs
public record DeviceFault(Kind kind, List<String> pods) {
    public enum Kind {
        DEVICE_DEAD,
        FILESYSTEM_FAILED;

        public String explanation() {
            return switch (this) {
                case DEVICE_DEAD -> "Its block device has failed, so every read and write gives an I/O error.";
                case FILESYSTEM_FAILED -> "Its filesystem has turned read-only or shut down after an error.";
            };
        }
    }
}
