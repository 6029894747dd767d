package io.keelson.agent.device;

import io.keelson.authority.VolumeHandle;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/// What the agent does for the mounter. None of it waits on a device.
public interface AgentDevices {
    Inventory inventory() throws IOException;

    /// Whether the volume never held data, or was trimmed whole since.
    boolean isBlank(String attachmentId) throws IOException;

    /// Returns the attachment's device. If there is none, a blank volume first gets the filesystem.
    Device open(String attachmentId, Optional<String> filesystem) throws IOException;

    /// Fails all that the device still holds.
    void remove(Device device) throws IOException;

    /// Names the devices that no pod uses, and on which the mounter waits. One that finishes no request for the stall
    /// limit is removed, which ends the wait and is as safe as a power cut. That goes on if the mounter is killed.
    void limitStalls(Set<Device> devices) throws IOException;

    /// @param faults all that there are, by attachment ID
    void report(Map<String, DeviceFault> faults) throws IOException;

    /// No agent answers.
    final class AbsentException extends IOException {
        public AbsentException(Throwable cause) {
            super("Keelson's agent on this node does not answer. Check its pod.", cause);
        }
    }

    record Attachment(String volumeName, String volumeId, String id, long sizeBytes) {}

    /// @param devices those that work; an earlier attachment's may be among them until the agent knows of its end
    record Inventory(List<Attachment> attachments, List<Device> devices) {
        public Optional<Attachment> attachment(VolumeHandle handle) {
            return attachments.stream()
                    .filter(attachment -> handle.matches(attachment.volumeName, attachment.volumeId))
                    .findFirst();
        }

        public Optional<Device> device(VolumeHandle handle) {
            return devices.stream().filter(device -> device.belongsTo(handle)).findFirst();
        }

        public Optional<Device> device(Attachment attachment) {
            return devices.stream()
                    .filter(device -> device.name().attachmentId().equals(attachment.id))
                    .findFirst();
        }
    }
}
