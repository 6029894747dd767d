package io.keelson.agent.csi;

import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.StreamObserver;
import io.keelson.agent.csi.wire.NodeExpandVolumeRequest;
import io.keelson.agent.csi.wire.NodeExpandVolumeResponse;
import io.keelson.agent.csi.wire.NodeGetCapabilitiesRequest;
import io.keelson.agent.csi.wire.NodeGetCapabilitiesResponse;
import io.keelson.agent.csi.wire.NodeGetInfoRequest;
import io.keelson.agent.csi.wire.NodeGetInfoResponse;
import io.keelson.agent.csi.wire.NodeGetVolumeStatsRequest;
import io.keelson.agent.csi.wire.NodeGetVolumeStatsResponse;
import io.keelson.agent.csi.wire.NodeGrpc;
import io.keelson.agent.csi.wire.NodePublishVolumeRequest;
import io.keelson.agent.csi.wire.NodePublishVolumeResponse;
import io.keelson.agent.csi.wire.NodeServiceCapability;
import io.keelson.agent.csi.wire.NodeServiceCapability.RPC;
import io.keelson.agent.csi.wire.NodeStageVolumeRequest;
import io.keelson.agent.csi.wire.NodeStageVolumeResponse;
import io.keelson.agent.csi.wire.NodeUnpublishVolumeRequest;
import io.keelson.agent.csi.wire.NodeUnpublishVolumeResponse;
import io.keelson.agent.csi.wire.NodeUnstageVolumeRequest;
import io.keelson.agent.csi.wire.NodeUnstageVolumeResponse;
import io.keelson.agent.csi.wire.VolumeUsage;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.VolumeHandle;
import io.keelson.agent.linux.MountCalls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// The CSI Node service: checks each request, and lets one at a time work on a volume.
final class NodeService extends NodeGrpc.NodeImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(NodeService.class);

    private final String node;
    private final Staging staging;
    private final Set<String> busy = ConcurrentHashMap.newKeySet();

    private interface Step {
        void run(VolumeHandle handle) throws IOException, StatusException;
    }

    private interface Answer<T> {
        T get() throws IOException, StatusException;
    }

    NodeService(String node, Staging staging) {
        this.node = node;
        this.staging = staging;
    }

    @Override
    public void nodeStageVolume(NodeStageVolumeRequest request, StreamObserver<NodeStageVolumeResponse> reply) {
        change(
                request.getVolumeId(),
                reply,
                NodeStageVolumeResponse.getDefaultInstance(),
                handle -> staging.stage(
                        handle, path(request.getStagingTargetPath()), Access.of(request.getVolumeCapability())));
    }

    @Override
    public void nodeUnstageVolume(NodeUnstageVolumeRequest request, StreamObserver<NodeUnstageVolumeResponse> reply) {
        change(
                request.getVolumeId(),
                reply,
                NodeUnstageVolumeResponse.getDefaultInstance(),
                handle -> staging.unstage(handle, path(request.getStagingTargetPath())));
    }

    @Override
    public void nodePublishVolume(NodePublishVolumeRequest request, StreamObserver<NodePublishVolumeResponse> reply) {
        change(request.getVolumeId(), reply, NodePublishVolumeResponse.getDefaultInstance(), handle -> {
            var access = Access.of(request.getVolumeCapability());
            staging.publish(
                    handle,
                    path(request.getStagingTargetPath()),
                    path(request.getTargetPath()),
                    access,
                    request.getReadonly() || access.readOnly());
        });
    }

    @Override
    public void nodeUnpublishVolume(
            NodeUnpublishVolumeRequest request, StreamObserver<NodeUnpublishVolumeResponse> reply) {
        change(
                request.getVolumeId(),
                reply,
                NodeUnpublishVolumeResponse.getDefaultInstance(),
                _ -> staging.unpublish(path(request.getTargetPath())));
    }

    @Override
    public void nodeGetVolumeStats(
            NodeGetVolumeStatsRequest request, StreamObserver<NodeGetVolumeStatsResponse> reply) {
        answer(reply, () -> {
            VolumeHandle handle = handle(request.getVolumeId());
            Path path = path(request.getVolumePath());
            Device device = staging.deviceAt(handle, path)
                    .orElseThrow(() -> Refusals.of(
                            Status.NOT_FOUND, "Volume %s has no working device at %s.", handle.name(), path));
            var stats = NodeGetVolumeStatsResponse.newBuilder();
            if (!Files.isDirectory(path)) {
                return stats.addUsage(VolumeUsage.newBuilder()
                                .setUnit(VolumeUsage.Unit.BYTES)
                                .setTotal(device.sizeBytes()))
                        .build();
            }
            MountCalls.Usage usage = MountCalls.usage(path);
            return stats.addUsage(usage(
                            VolumeUsage.Unit.BYTES, usage.totalBytes(), usage.freeBytes(), usage.availableBytes()))
                    .addUsage(
                            usage(VolumeUsage.Unit.INODES, usage.totalInodes(), usage.freeInodes(), usage.freeInodes()))
                    .build();
        });
    }

    @Override
    public void nodeExpandVolume(NodeExpandVolumeRequest request, StreamObserver<NodeExpandVolumeResponse> reply) {
        answer(
                reply,
                () -> NodeExpandVolumeResponse.newBuilder()
                        .setCapacityBytes(staging.expand(
                                handle(request.getVolumeId()),
                                request.getCapacityRange().getRequiredBytes()))
                        .build());
    }

    @Override
    public void nodeGetCapabilities(
            NodeGetCapabilitiesRequest request, StreamObserver<NodeGetCapabilitiesResponse> reply) {
        var all = NodeGetCapabilitiesResponse.newBuilder();
        for (RPC.Type type : List.of(
                RPC.Type.STAGE_UNSTAGE_VOLUME,
                RPC.Type.GET_VOLUME_STATS,
                RPC.Type.EXPAND_VOLUME,
                RPC.Type.SINGLE_NODE_MULTI_WRITER)) {
            all.addCapabilities(
                    NodeServiceCapability.newBuilder().setRpc(RPC.newBuilder().setType(type)));
        }
        CsiServer.send(reply, all.build());
    }

    @Override
    public void nodeGetInfo(NodeGetInfoRequest request, StreamObserver<NodeGetInfoResponse> reply) {
        CsiServer.send(reply, NodeGetInfoResponse.newBuilder().setNodeId(node).build());
    }

    private <T> void change(String volume, StreamObserver<T> reply, T done, Step step) {
        answer(reply, () -> {
            VolumeHandle handle = handle(volume);
            if (!busy.add(handle.name())) {
                throw Refusals.of(Status.ABORTED, "An earlier request for volume %s is still running.", handle.name());
            }
            try {
                step.run(handle);
                return done;
            } finally {
                busy.remove(handle.name());
            }
        });
    }

    private static <T> void answer(StreamObserver<T> reply, Answer<T> answer) {
        try {
            CsiServer.send(reply, answer.get());
        } catch (StatusException refusal) {
            reply.onError(refusal);
        } catch (IOException failure) {
            // The message of many a subclass is only a path.
            String reason = failure.getClass() == IOException.class ? failure.getMessage() : failure.toString();
            LOG.warn("A request of the kubelet failed: {}", reason);
            reply.onError(Status.INTERNAL.withDescription(reason).asException());
        }
    }

    private static VolumeUsage usage(VolumeUsage.Unit unit, long total, long free, long available) {
        return VolumeUsage.newBuilder()
                .setUnit(unit)
                .setTotal(total)
                .setUsed(total - free)
                .setAvailable(available)
                .build();
    }

    private static VolumeHandle handle(String text) throws StatusException {
        if (!text.matches("[^/]+(/[^/]+)?")) {
            throw Refusals.invalid(
                    "'%s' names no volume. A volumeHandle is NAME/VOLUME-ID, or the Volume's name.", text);
        }
        return VolumeHandle.parse(text);
    }

    private static Path path(String text) throws StatusException {
        if (!text.startsWith("/")
                || text.contains("\0")
                || Path.of(text).normalize().getParent() == null) {
            throw Refusals.invalid("'%s' is no absolute path below the root.", text);
        }
        return Path.of(text).normalize();
    }
}
