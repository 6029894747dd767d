package io.keelson.agent.device;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// What a device was made for. It is kept with the device, so the next agent can read it.
///
/// @param epoch one in which the attachment served, so only a later authority can show that it has ended
/// @param serial higher for each later device since the node started
public record DeviceName(String volumeName, String volumeId, String attachmentId, long epoch, long serial) {
    private static final Pattern TEXT = Pattern.compile("keelson/([^/]+)/([^/]+)/([^/]+)/([0-9]{1,18})/([0-9]{1,18})");

    /// Empty for a device that is not Keelson's.
    public static Optional<DeviceName> parse(String text) {
        Matcher parts = TEXT.matcher(text.strip());
        if (!parts.matches()) {
            return Optional.empty();
        }
        long epoch = Long.parseLong(parts.group(4));
        long serial = Long.parseLong(parts.group(5));
        return Optional.of(new DeviceName(parts.group(1), parts.group(2), parts.group(3), epoch, serial));
    }

    public String text() {
        return "keelson/" + volumeName + "/" + volumeId + "/" + attachmentId + "/" + epoch + "/" + serial;
    }
}
