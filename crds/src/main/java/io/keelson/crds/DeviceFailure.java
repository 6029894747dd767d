package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Lists;
import java.util.List;

/// Why pods can no longer use a volume that is attached to their node.
public record DeviceFailure(
        @Required @JsonPropertyDescription("DeviceDead or FilesystemFailed.")
        String reason,

        @Required @JsonPropertyDescription("The cause, for a person.")
        String message,

        @JsonPropertyDescription("The UIDs of the pods whose mount has failed.")
        List<String> pods) {
    /// The type of the Volume's condition, which is there only while it is false.
    public static final String CONDITION = "Mounted";

    public DeviceFailure {
        pods = Lists.orEmpty(pods);
    }
}
