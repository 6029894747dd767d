package io.keelson.agent.rpc;

import static io.keelson.agent.rpc.UnixGrpc.answer;
import static io.keelson.agent.rpc.UnixGrpc.perform;
import static java.util.function.Predicate.not;

import com.google.protobuf.BoolValue;
import com.google.protobuf.Empty;
import com.google.protobuf.StringValue;
import io.grpc.stub.StreamObserver;
import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.rpc.wire.AgentGrpc;
import io.keelson.agent.rpc.wire.DeviceId;
import io.keelson.agent.rpc.wire.DeviceIds;
import io.keelson.agent.rpc.wire.FaultReport;
import io.keelson.agent.rpc.wire.InventoryReply;
import io.keelson.agent.rpc.wire.OpenRequest;
import java.util.Optional;
import java.util.Set;

/// The agent's end of [AgentDevices].
final class AgentServer extends AgentGrpc.AgentImplBase {
    private final AgentDevices devices;

    AgentServer(AgentDevices devices) {
        this.devices = devices;
    }

    @Override
    public void getInventory(Empty request, StreamObserver<InventoryReply> reply) {
        answer(reply, () -> Messages.encode(devices.inventory()));
    }

    @Override
    public void isBlank(StringValue attachmentId, StreamObserver<BoolValue> reply) {
        answer(reply, () -> BoolValue.of(devices.isBlank(attachmentId.getValue())));
    }

    @Override
    public void open(OpenRequest request, StreamObserver<DeviceId> reply) {
        Optional<String> filesystem = Optional.of(request.getFilesystem()).filter(not(String::isEmpty));
        answer(reply, () -> Messages.encode(devices.open(request.getAttachmentId(), filesystem)));
    }

    @Override
    public void remove(DeviceId device, StreamObserver<Empty> reply) {
        perform(reply, () -> devices.remove(Messages.decode(device)));
    }

    @Override
    public void limitStalls(DeviceIds request, StreamObserver<Empty> reply) {
        perform(reply, () -> devices.limitStalls(Set.copyOf(Messages.decode(request.getDevicesList()))));
    }

    @Override
    public void report(FaultReport report, StreamObserver<Empty> reply) {
        perform(reply, () -> devices.report(Messages.decode(report)));
    }
}
