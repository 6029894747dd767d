package io.keelson.agent.rpc;

import static java.util.stream.Collectors.toMap;

import io.keelson.agent.device.AgentDevices.Attachment;
import io.keelson.agent.device.AgentDevices.Inventory;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.device.DeviceName;
import io.keelson.agent.rpc.wire.DeviceId;
import io.keelson.agent.rpc.wire.FaultReport;
import io.keelson.agent.rpc.wire.InventoryReply;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/// Turns the records of `device` into the messages of `devices.proto`, and back.
public final class Messages {
    private Messages() {}

    static DeviceId encode(Device device) {
        return DeviceId.newBuilder()
                .setName(device.name().text())
                .setKernelName(device.kernelName())
                .build();
    }

    public static Device decode(DeviceId device) {
        return new Device(DeviceName.parse(device.getName()).orElseThrow(), device.getKernelName());
    }

    static List<DeviceId> encode(Collection<Device> devices) {
        return devices.stream().map(Messages::encode).toList();
    }

    static List<Device> decode(List<DeviceId> devices) {
        return devices.stream().map(Messages::decode).toList();
    }

    static InventoryReply encode(Inventory inventory) {
        var reply = InventoryReply.newBuilder().addAllDevices(encode(inventory.devices()));
        for (Attachment attachment : inventory.attachments()) {
            reply.addAttachmentsBuilder()
                    .setVolumeName(attachment.volumeName())
                    .setVolumeId(attachment.volumeId())
                    .setId(attachment.id())
                    .setSizeBytes(attachment.sizeBytes());
        }
        return reply.build();
    }

    static Inventory decode(InventoryReply reply) {
        List<Attachment> attachments = reply.getAttachmentsList().stream()
                .map(each ->
                        new Attachment(each.getVolumeName(), each.getVolumeId(), each.getId(), each.getSizeBytes()))
                .toList();
        return new Inventory(attachments, decode(reply.getDevicesList()));
    }

    static FaultReport encode(Map<String, DeviceFault> faults) {
        var report = FaultReport.newBuilder();
        faults.forEach((attachment, fault) -> report.putByAttachment(
                attachment,
                FaultReport.Fault.newBuilder()
                        .setFilesystemFailed(fault.kind() == DeviceFault.Kind.FILESYSTEM_FAILED)
                        .addAllPods(fault.pods())
                        .build()));
        return report.build();
    }

    static Map<String, DeviceFault> decode(FaultReport report) {
        return report.getByAttachmentMap().entrySet().stream()
                .collect(toMap(Map.Entry::getKey, entry -> decode(entry.getValue())));
    }

    private static DeviceFault decode(FaultReport.Fault fault) {
        return new DeviceFault(
                fault.getFilesystemFailed() ? DeviceFault.Kind.FILESYSTEM_FAILED : DeviceFault.Kind.DEVICE_DEAD,
                List.copyOf(fault.getPodsList()));
    }
}
