package io.keelson.agent.csi;

import static io.keelson.agent.csi.wire.VolumeUsage.Unit.BYTES;

import io.grpc.Status;
import io.grpc.StatusException;
import io.keelson.agent.csi.wire.NodeGetVolumeStatsResponse;
import io.keelson.agent.csi.wire.VolumeUsage;
import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.device.Mount;
import io.keelson.agent.linux.MountCalls;
import io.keelson.authority.VolumeHandle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/// What the kubelet is told of a pod's mount: how full it is, and whether it works.
record VolumeStatistics(AgentDevices agent) {
    NodeGetVolumeStatsResponse of(VolumeHandle handle, Path path) throws IOException, StatusException {
        Mount mount = Mount.at(path)
                .filter(Mount::mayBeOurs)
                .orElseThrow(
                        () -> Refusals.of(Status.NOT_FOUND, "Volume %s is not mounted at %s.", handle.name(), path));
        Optional<Device> device = agent.inventory().device(handle);
        Optional<DeviceFault.Kind> fault = MountFaults.of(mount, device);
        String message = fault.map(DeviceFault.Kind::explanation).orElse("The volume works.");
        var response = NodeGetVolumeStatsResponse.newBuilder();
        response.getVolumeConditionBuilder().setAbnormal(fault.isPresent()).setMessage(message);
        // The kubelet drops an answer with no usage, and its condition along with it.
        List<VolumeUsage> usage =
                fault.isPresent() ? List.of(usage(BYTES, 0, 0, 0)) : usageOf(device.orElseThrow(), path);
        return response.addAllUsage(usage).build();
    }

    private static List<VolumeUsage> usageOf(Device device, Path path) throws IOException {
        if (!Files.isDirectory(path)) {
            var whole = VolumeUsage.newBuilder().setUnit(BYTES).setTotal(device.sizeBytes());
            return List.of(whole.build());
        }
        MountCalls.Usage usage = MountCalls.usage(path);
        return List.of(
                usage(BYTES, usage.totalBytes(), usage.freeBytes(), usage.availableBytes()),
                usage(VolumeUsage.Unit.INODES, usage.totalInodes(), usage.freeInodes(), usage.freeInodes()));
    }

    private static VolumeUsage usage(VolumeUsage.Unit unit, long total, long free, long available) {
        return VolumeUsage.newBuilder()
                .setUnit(unit)
                .setTotal(total)
                .setUsed(total - free)
                .setAvailable(available)
                .build();
    }
}
