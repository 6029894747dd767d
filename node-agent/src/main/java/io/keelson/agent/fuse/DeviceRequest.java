package io.keelson.agent.fuse;

import io.keelson.agent.nbd.Nbd;
import io.keelson.agent.nbd.Nbd.Command;
import java.nio.ByteBuffer;

/// What the kernel asks of a FUSE device's volume.
///
/// @param id the kernel's, which is the cookie on the NBD connection too
/// @param length unsigned
record DeviceRequest(long id, Command command, long offset, int length) {

    ByteBuffer encodeInto(ByteBuffer target) {
        target.putInt(Nbd.REQUEST_MAGIC).putInt(command.type);
        return target.putLong(id).putLong(offset).putInt(length);
    }

    int answerBytes() {
        return command == Command.READ ? length : 0;
    }
}
