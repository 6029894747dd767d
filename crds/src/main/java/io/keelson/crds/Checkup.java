package io.keelson.crds;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import io.keelson.authority.Lists;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What an agent finds when it is asked to examine its node. Nothing decides from it: it is for `kubectl keelson
/// doctor`.
public record Checkup(
        @Required @JsonPropertyDescription("The value of the annotation keelson.io/checkup that this answers.")
        String request,

        @Required @JsonPropertyDescription("The kernel's release.")
        String kernel,

        @JsonPropertyDescription("The kernel's nbd module is loaded.")
        boolean nbdLoaded,

        @JsonPropertyDescription("Where the agent waits for a kubelet. Absent if it serves none.") @Nullable
        String kubeletDirectory,

        @JsonPropertyDescription(
                "The ready nodes to which no TCP connection could be made, whether or not they share a volume with this one.")
        List<Miss> unreachable) {
    public static final String REQUEST_ANNOTATION = Names.GROUP + "/checkup";

    public Checkup {
        unreachable = Lists.orEmpty(unreachable);
    }

    public record Miss(
            @Required @JsonPropertyDescription("The other node.")
            String node,

            @Required @JsonPropertyDescription("How the attempt ended.")
            String cause) {}
}
