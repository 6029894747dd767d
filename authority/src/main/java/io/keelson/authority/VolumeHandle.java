package io.keelson.authority;

import org.jspecify.annotations.Nullable;

/// How a PersistentVolume names its volume: `NAME/VOLUME-ID`, or the name alone.
public record VolumeHandle(String name, @Nullable String id) {
    public static VolumeHandle parse(String text) {
        int slash = text.indexOf('/');
        return slash < 0
                ? new VolumeHandle(text, null)
                : new VolumeHandle(text.substring(0, slash), text.substring(slash + 1));
    }

    /// Whether this names the volume's data. An ID decides alone, since a recovery may give the same data a new name.
    public boolean matches(String volumeName, String volumeId) {
        return id == null ? name.equals(volumeName) : id.equals(volumeId);
    }

    public String text() {
        return id == null ? name : name + "/" + id;
    }
}
