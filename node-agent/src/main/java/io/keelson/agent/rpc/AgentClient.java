package io.keelson.agent.rpc;

import com.google.protobuf.Empty;
import com.google.protobuf.StringValue;
import io.grpc.ConnectivityState;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.rpc.wire.AgentGrpc;
import io.keelson.agent.rpc.wire.DeviceIds;
import io.keelson.agent.rpc.wire.OpenRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/// The mounter's end of [AgentDevices]. While no agent runs, each call fails at once.
public record AgentClient(ManagedChannel channel) implements AgentDevices {
    private static final Duration LIMIT = Duration.ofSeconds(30);

    /// For the calls that read or format the volume, whose single requests have a limit of their own.
    private static final Duration VOLUME_LIMIT = Duration.ofMinutes(30);

    @Override
    public Inventory inventory() throws IOException {
        return call(LIMIT, agent -> Messages.decode(agent.getInventory(Empty.getDefaultInstance())));
    }

    @Override
    public boolean isBlank(String attachmentId) throws IOException {
        return call(VOLUME_LIMIT, agent -> agent.isBlank(StringValue.of(attachmentId)))
                .getValue();
    }

    @Override
    public Device open(String attachmentId, Optional<String> filesystem) throws IOException {
        var request = OpenRequest.newBuilder().setAttachmentId(attachmentId).setFilesystem(filesystem.orElse(""));
        return call(VOLUME_LIMIT, agent -> Messages.decode(agent.open(request.build())));
    }

    @Override
    public void remove(Device device) throws IOException {
        call(LIMIT, agent -> agent.remove(Messages.encode(device)));
    }

    @Override
    public void limitStalls(Set<Device> devices) throws IOException {
        var request = DeviceIds.newBuilder().addAllDevices(Messages.encode(devices));
        call(LIMIT, agent -> agent.limitStalls(request.build()));
    }

    @Override
    public void report(Map<String, DeviceFault> faults) throws IOException {
        call(LIMIT, agent -> agent.report(Messages.encode(faults)));
    }

    private <T> T call(Duration limit, Function<AgentGrpc.AgentBlockingStub, T> request) throws IOException {
        if (channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE) {
            // gRPC would fail the call for an earlier attempt to connect, and wait up to two minutes with the next.
            channel.enterIdle();
        }
        // A step goes on to its end, and cleans up, though the kubelet has given up on it.
        Context caller = Context.ROOT.attach();
        try {
            return request.apply(AgentGrpc.newBlockingStub(channel).withDeadlineAfter(limit));
        } catch (StatusRuntimeException failure) {
            if (failure.getStatus().getCode() == Status.Code.INTERNAL) {
                throw new IOException(failure.getStatus().getDescription(), failure);
            }
            throw new AbsentException(failure);
        } finally {
            Context.ROOT.detach(caller);
        }
    }
}
