package io.keelson.agent.csi;

import com.google.protobuf.BoolValue;
import io.grpc.stub.StreamObserver;
import io.keelson.agent.csi.wire.GetPluginCapabilitiesRequest;
import io.keelson.agent.csi.wire.GetPluginCapabilitiesResponse;
import io.keelson.agent.csi.wire.GetPluginInfoRequest;
import io.keelson.agent.csi.wire.GetPluginInfoResponse;
import io.keelson.agent.csi.wire.IdentityGrpc;
import io.keelson.agent.csi.wire.ProbeRequest;
import io.keelson.agent.csi.wire.ProbeResponse;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.rpc.UnixGrpc;
import java.util.Objects;

/// The CSI Identity service. There is no Controller service: the operator does that work.
final class IdentityService extends IdentityGrpc.IdentityImplBase {
    @Override
    public void getPluginInfo(GetPluginInfoRequest request, StreamObserver<GetPluginInfoResponse> reply) {
        String version = Objects.requireNonNullElse(getClass().getPackage().getImplementationVersion(), "development");
        var info = GetPluginInfoResponse.newBuilder()
                .setName(PluginDirectory.DRIVER)
                .setVendorVersion(version);
        UnixGrpc.answer(reply, info::build);
    }

    @Override
    public void getPluginCapabilities(
            GetPluginCapabilitiesRequest request, StreamObserver<GetPluginCapabilitiesResponse> reply) {
        UnixGrpc.answer(reply, () -> GetPluginCapabilitiesResponse.getDefaultInstance());
    }

    @Override
    public void probe(ProbeRequest request, StreamObserver<ProbeResponse> reply) {
        UnixGrpc.answer(reply, ProbeResponse.newBuilder().setReady(BoolValue.of(true))::build);
    }
}
