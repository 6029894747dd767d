package io.keelson.agent.device;

import java.nio.ByteBuffer;

/// What the kernel asks of a FUSE device's volume.
///
/// @param id the kernel's, which is the cookie on the NBD connection too
/// @param length unsigned
record DeviceRequest(long id, Kind kind, long offset, int length) {
    static final int HEADER_BYTES = 28;

    private static final int MAGIC = 0x25609513;

    enum Kind {
        READ(0),
        WRITE(1),
        FLUSH(3),
        ZERO(6);

        private final int nbdCommand;

        Kind(int nbdCommand) {
            this.nbdCommand = nbdCommand;
        }
    }

    ByteBuffer encodeInto(ByteBuffer target) {
        return target.putInt(MAGIC)
                .putInt(kind.nbdCommand)
                .putLong(id)
                .putLong(offset)
                .putInt(length);
    }

    int answerBytes() {
        return kind == Kind.READ ? length : 0;
    }
}
