package io.keelson.agent.device;

import org.jspecify.annotations.Nullable;

/// How a PersistentVolume names its volume: `NAME/VOLUME-ID`, or the name alone.
public record VolumeHandle(String name, @Nullable String id) {
    public static VolumeHandle parse(String text) {
        int slash = text.indexOf('/');
        return slash < 0
                ? new VolumeHandle(text, null)
                : new VolumeHandle(text.substring(0, slash), text.substring(slash + 1));
    }

    public boolean matches(Device device) {
        return matches(device.name().volumeName(), device.name().volumeId());
    }

    boolean matches(String volumeName, String volumeId) {
        return id == null ? name.equals(volumeName) : id.equals(volumeId);
    }
}
