package io.keelson.agent.csi;

import io.keelson.agent.csi.Publications.Publication;
import io.keelson.agent.device.AgentDevices;
import io.keelson.agent.device.AgentDevices.Attachment;
import io.keelson.agent.device.AgentDevices.Inventory;
import io.keelson.agent.device.Device;
import io.keelson.agent.device.DeviceFault;
import io.keelson.agent.device.Mount;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/// Looks after the devices that are in use, which the kubelet does not. It tells the agent of those that have failed,
/// grows those that their volume has outgrown, and gives up those whose agent does not return.
final class DeviceWatch {
    private final AgentDevices agent;
    private final Publications publications;
    private final StallLimits stalls;
    private final Growth growth;
    private final Background background;
    private final DeviceLocks growing = new DeviceLocks();

    /// Null once the devices that it lists have been given up.
    private @Nullable Inventory latest;

    private long heardNanos;

    DeviceWatch(
            AgentDevices agent, Publications publications, StallLimits stalls, Growth growth, Background background) {
        this.agent = agent;
        this.publications = publications;
        this.stalls = stalls;
        this.growth = growth;
        this.background = background;
    }

    /// Call it every few seconds, from one thread.
    void examine() throws IOException {
        try {
            List<Mount> table = Mount.all().toList();
            Inventory inventory = agent.inventory();
            latest = inventory;
            heardNanos = System.nanoTime();
            stalls.tellAgent();
            growOutgrown(inventory);
            agent.report(faults(table, inventory));
        } catch (AgentDevices.AbsentException _) {
            abandonIfOverdue();
        }
    }

    /// @param table as of before the inventory, which might lack the device of a later mount
    private Map<String, DeviceFault> faults(List<Mount> table, Inventory inventory) throws IOException {
        var faults = new HashMap<String, DeviceFault>();
        for (Publication publication : publications.in(table)) {
            Optional<Attachment> attachment = inventory.attachment(publication.volume());
            if (attachment.isEmpty()) {
                continue;
            }
            Optional<DeviceFault.Kind> kind =
                    Publications.faultOf(publication.mount(), inventory.device(attachment.get()), table);
            // A pod that has ended meanwhile took its device along.
            if (kind.isPresent() && Mount.all().anyMatch(publication.mount()::equals)) {
                faults.merge(
                        attachment.get().id(),
                        new DeviceFault(kind.get(), List.of(publication.pod())),
                        DeviceWatch::join);
            }
        }
        return faults;
    }

    private static DeviceFault join(DeviceFault one, DeviceFault another) {
        var pods = new ArrayList<>(one.pods());
        pods.addAll(another.pods());
        return new DeviceFault(one.kind(), pods);
    }

    private void growOutgrown(Inventory inventory) throws IOException {
        for (Attachment attachment : inventory.attachments()) {
            Optional<Device> device = inventory.device(attachment);
            if (device.isPresent() && device.get().sizeBytes() < attachment.sizeBytes()) {
                background.start(() -> growing.run(
                        device.get(),
                        Duration.ZERO,
                        () -> growth.attempt(device.get(), attachment.sizeBytes(), inventory.patience())));
            }
        }
    }

    private void abandonIfOverdue() {
        Inventory last = latest;
        if (last != null && System.nanoTime() - heardNanos > last.patience().toNanos()) {
            latest = null;
            last.devices().stream()
                    .filter(Device::isNbd)
                    .forEach(device -> background.start(() -> KernelDevices.abandon(device)));
        }
    }
}
