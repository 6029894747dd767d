package io.keelson.agent.csi;

import io.keelson.agent.csi.Publications.Publication;
import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.AgentDevices.Attachment;
import io.keelson.agent.device.AgentDevices.Inventory;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.device.Mount;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/// Looks after the devices that are in use, which the kubelet does not. It tells the agent of those that have failed,
/// and grows those that their volume has outgrown.
final class DeviceWatch {
    private final AgentDevices agent;
    private final Publications publications;
    private final Growth growth;
    private final Background background;
    private final DeviceLocks growing = new DeviceLocks();
    private final DeviceLocks probing = new DeviceLocks();
    private final Map<Device, Boolean> givenUp = new ConcurrentHashMap<>();

    DeviceWatch(AgentDevices agent, Publications publications, Growth growth, Background background) {
        this.agent = agent;
        this.publications = publications;
        this.growth = growth;
        this.background = background;
    }

    /// Call it every few seconds.
    void examine() throws IOException {
        List<Mount> table = Mount.all().toList();
        Inventory inventory = agent.inventory();
        givenUp.keySet().retainAll(inventory.devices());
        growOutgrown(inventory);
        agent.report(faults(table, inventory));
    }

    /// @param table as of before the inventory, which might lack the device of a later mount
    private Map<String, DeviceFault> faults(List<Mount> table, Inventory inventory) throws IOException {
        var faults = new HashMap<String, DeviceFault>();
        for (Publication publication : publications.in(table)) {
            Optional<Attachment> attachment = inventory.attachment(publication.volume());
            if (attachment.isEmpty()) {
                continue;
            }
            Optional<DeviceFault.Kind> kind = MountFaults.of(
                    publication.mount(), inventory.device(attachment.get()), device -> hadGivenUp(device, table));
            // A pod that has ended meanwhile took its device along.
            if (kind.isPresent() && Mount.all().anyMatch(publication.mount()::equals)) {
                var fault = new DeviceFault(kind.get(), List.of(publication.pod()));
                faults.merge(attachment.get().id(), fault, DeviceWatch::join);
            }
        }
        return faults;
    }

    /// Gives the last answer, since a filesystem that is asked may wait for its volume.
    private boolean hadGivenUp(Device device, List<Mount> table) throws IOException {
        Mount.filesystemOf(device, table)
                .ifPresent(mount -> background.startUnlessRunning(
                        probing, device, () -> givenUp.put(device, FilesystemType.hasGivenUp(mount))));
        return givenUp.getOrDefault(device, false);
    }

    private static DeviceFault join(DeviceFault one, DeviceFault another) {
        var pods = new ArrayList<>(one.pods());
        pods.addAll(another.pods());
        return new DeviceFault(one.kind(), pods);
    }

    private void growOutgrown(Inventory inventory) throws IOException {
        for (Attachment attachment : inventory.attachments()) {
            Optional<Device> device = inventory.device(attachment);
            // One that has just been removed has no size.
            long sizeBytes = device.isPresent() ? device.get().sizeBytes() : 0;
            if (sizeBytes > 0 && sizeBytes < attachment.sizeBytes()) {
                background.startUnlessRunning(
                        growing, device.get(), () -> growth.attempt(device.get(), attachment.sizeBytes()));
            }
        }
    }
}
