package io.keelson.agent.csi;

import io.grpc.stub.StreamObserver;
import io.keelson.agent.csi.wire.InfoRequest;
import io.keelson.agent.csi.wire.PluginInfo;
import io.keelson.agent.csi.wire.RegistrationGrpc;
import io.keelson.agent.csi.wire.RegistrationStatus;
import io.keelson.agent.csi.wire.RegistrationStatusResponse;
import io.keelson.agent.device.PluginDirectory;
import io.keelson.agent.rpc.UnixGrpc;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Tells the kubelet, which finds this service's socket by itself, where the driver is. It retries after a failure.
final class RegistrationService extends RegistrationGrpc.RegistrationImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(RegistrationService.class);

    private final Path endpoint;

    RegistrationService(Path endpoint) {
        this.endpoint = endpoint;
    }

    @Override
    public void getInfo(InfoRequest request, StreamObserver<PluginInfo> reply) {
        var info = PluginInfo.newBuilder()
                .setType("CSIPlugin")
                .setName(PluginDirectory.DRIVER)
                .setEndpoint(endpoint.toString())
                .addSupportedVersions("1.0.0");
        UnixGrpc.answer(reply, info::build);
    }

    @Override
    public void notifyRegistrationStatus(RegistrationStatus status, StreamObserver<RegistrationStatusResponse> reply) {
        if (status.getPluginRegistered()) {
            LOG.info("Registered with the kubelet");
        } else {
            LOG.error("The kubelet refused the driver: {}", status.getError());
        }
        UnixGrpc.answer(reply, () -> RegistrationStatusResponse.getDefaultInstance());
    }
}
