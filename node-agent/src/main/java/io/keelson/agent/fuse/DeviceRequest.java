package io.keelson.agent.fuse;

import io.keelson.agent.nbd.Nbd;
import java.nio.ByteBuffer;

/// What the kernel asks of a FUSE device's volume.
///
/// @param id the kernel's, which is the cookie on the NBD connection too
/// @param length unsigned
record DeviceRequest(long id, Kind kind, long offset, int length) {

    enum Kind {
        READ(Nbd.CMD_READ),
        WRITE(Nbd.CMD_WRITE),
        FLUSH(Nbd.CMD_FLUSH),
        ZERO(Nbd.CMD_WRITE_ZEROES);

        private final int nbdCommand;

        Kind(int nbdCommand) {
            this.nbdCommand = nbdCommand;
        }
    }

    ByteBuffer encodeInto(ByteBuffer target) {
        return target.putInt(Nbd.REQUEST_MAGIC)
                .putInt(kind.nbdCommand)
                .putLong(id)
                .putLong(offset)
                .putInt(length);
    }

    int answerBytes() {
        return kind == Kind.READ ? length : 0;
    }
}
