package io.keelson.agent.csi;

import com.google.protobuf.Empty;
import io.grpc.stub.StreamObserver;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.Mount;
import io.keelson.agent.linux.MountCalls;
import io.keelson.agent.rpc.Messages;
import io.keelson.agent.rpc.UnixGrpc;
import io.keelson.agent.rpc.wire.DeviceId;
import io.keelson.agent.rpc.wire.MounterGrpc;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;

/// Writes a device out when the agent asks, before a snapshot.
final class FlushService extends MounterGrpc.MounterImplBase {
    @Override
    public void flush(DeviceId device, StreamObserver<Empty> reply) {
        UnixGrpc.perform(reply, () -> flush(Messages.decode(device)));
    }

    /// Writes out what the kernel holds in memory for the device and its filesystem.
    static void flush(Device device) throws IOException {
        try (var channel = FileChannel.open(device.path())) {
            Optional<Mount> mount = Mount.filesystemOf(device);
            if (mount.isPresent()) {
                MountCalls.sync(Path.of(mount.get().target()));
            }
            channel.force(true);
        }
    }
}
