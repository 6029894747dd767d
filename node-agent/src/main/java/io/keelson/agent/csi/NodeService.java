package io.keelson.agent.csi;

import static io.keelson.agent.rpc.UnixGrpc.answer;

import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.stub.StreamObserver;
import io.keelson.agent.csi.KubeletDirectory.Place;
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
import io.keelson.agent.csi.wire.NodeServiceCapability.RPC;
import io.keelson.agent.csi.wire.NodeStageVolumeRequest;
import io.keelson.agent.csi.wire.NodeStageVolumeResponse;
import io.keelson.agent.csi.wire.NodeUnpublishVolumeRequest;
import io.keelson.agent.csi.wire.NodeUnpublishVolumeResponse;
import io.keelson.agent.csi.wire.NodeUnstageVolumeRequest;
import io.keelson.agent.csi.wire.NodeUnstageVolumeResponse;
import io.keelson.authority.VolumeHandle;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// The CSI Node service: checks each request, and lets one at a time work on a volume.
final class NodeService extends NodeGrpc.NodeImplBase {
    /// The kubelet makes it a label of the Node, by which pods with a claim are kept to nodes that can attach.
    private static final String TOPOLOGY_KEY = "topology.keelson.io/attachable";

    private final String node;
    private final KubeletDirectory kubelet;
    private final Staging staging;
    private final VolumeStatistics statistics;
    private final Set<String> busy = ConcurrentHashMap.newKeySet();

    private interface Step {
        void run(VolumeHandle handle) throws IOException, StatusException;
    }

    NodeService(String node, KubeletDirectory kubelet, Staging staging, VolumeStatistics statistics) {
        this.node = node;
        this.kubelet = kubelet;
        this.staging = staging;
        this.statistics = statistics;
    }

    @Override
    public void nodeStageVolume(NodeStageVolumeRequest request, StreamObserver<NodeStageVolumeResponse> reply) {
        change(request.getVolumeId(), reply, NodeStageVolumeResponse.getDefaultInstance(), handle -> {
            Place place = kubelet.require(request.getStagingTargetPath());
            var access = Access.of(request.getVolumeCapability());
            staging.stage(handle, place.own(), access);
            if (access instanceof Access.Mounted && !kubelet.shows(place)) {
                staging.unstage(handle, place.own());
                throw kubelet.unseen(place);
            }
        });
    }

    @Override
    public void nodeUnstageVolume(NodeUnstageVolumeRequest request, StreamObserver<NodeUnstageVolumeResponse> reply) {
        change(request.getVolumeId(), reply, NodeUnstageVolumeResponse.getDefaultInstance(), handle -> {
            Optional<Place> place = kubelet.find(request.getStagingTargetPath());
            if (place.isPresent()) {
                staging.unstage(handle, place.get().own());
            }
        });
    }

    @Override
    public void nodePublishVolume(NodePublishVolumeRequest request, StreamObserver<NodePublishVolumeResponse> reply) {
        change(request.getVolumeId(), reply, NodePublishVolumeResponse.getDefaultInstance(), handle -> {
            var access = Access.of(request.getVolumeCapability());
            Place staged = kubelet.require(request.getStagingTargetPath());
            Place target = kubelet.require(request.getTargetPath());
            staging.publish(handle, staged.own(), target.own(), access, request.getReadonly() || access.readOnly());
            if (!kubelet.shows(target)) {
                staging.unpublish(target.own());
                throw kubelet.unseen(target);
            }
        });
    }

    @Override
    public void nodeUnpublishVolume(
            NodeUnpublishVolumeRequest request, StreamObserver<NodeUnpublishVolumeResponse> reply) {
        change(request.getVolumeId(), reply, NodeUnpublishVolumeResponse.getDefaultInstance(), _ -> {
            Optional<Place> target = kubelet.find(request.getTargetPath());
            if (target.isPresent()) {
                staging.unpublish(target.get().own());
            }
        });
    }

    @Override
    public void nodeGetVolumeStats(
            NodeGetVolumeStatsRequest request, StreamObserver<NodeGetVolumeStatsResponse> reply) {
        answer(reply, () -> {
            VolumeHandle handle = handle(request.getVolumeId());
            Place place = kubelet.require(request.getVolumePath());
            return statistics.of(handle, place.own());
        });
    }

    @Override
    public void nodeExpandVolume(NodeExpandVolumeRequest request, StreamObserver<NodeExpandVolumeResponse> reply) {
        long requiredBytes = request.getCapacityRange().getRequiredBytes();
        answer(reply, () -> {
            long sizeBytes = staging.expand(handle(request.getVolumeId()), requiredBytes);
            return NodeExpandVolumeResponse.newBuilder()
                    .setCapacityBytes(sizeBytes)
                    .build();
        });
    }

    @Override
    public void nodeGetCapabilities(
            NodeGetCapabilitiesRequest request, StreamObserver<NodeGetCapabilitiesResponse> reply) {
        var all = NodeGetCapabilitiesResponse.newBuilder();
        for (RPC.Type type : List.of(
                RPC.Type.STAGE_UNSTAGE_VOLUME,
                RPC.Type.GET_VOLUME_STATS,
                RPC.Type.EXPAND_VOLUME,
                RPC.Type.VOLUME_CONDITION,
                RPC.Type.SINGLE_NODE_MULTI_WRITER)) {
            all.addCapabilitiesBuilder().getRpcBuilder().setType(type);
        }
        answer(reply, all::build);
    }

    @Override
    public void nodeGetInfo(NodeGetInfoRequest request, StreamObserver<NodeGetInfoResponse> reply) {
        var info = NodeGetInfoResponse.newBuilder().setNodeId(node);
        info.getAccessibleTopologyBuilder().putSegments(TOPOLOGY_KEY, "true");
        answer(reply, info::build);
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

    private static VolumeHandle handle(String text) throws StatusException {
        if (!text.matches("[^/]+(/[^/]+)?")) {
            throw Refusals.invalid(
                    "'%s' names no volume. A volumeHandle is NAME/VOLUME-ID, or the Volume's name.", text);
        }
        return VolumeHandle.parse(text);
    }
}
