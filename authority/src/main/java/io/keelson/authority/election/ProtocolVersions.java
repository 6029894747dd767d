package io.keelson.authority.election;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.Reason;
import io.keelson.authority.plan.NodeFacts;
import io.keelson.authority.step.Decision;
import io.keelson.authority.step.VolumeState;
import java.util.stream.IntStream;

/// The protocol version in force (P8).
public final class ProtocolVersions {
    private ProtocolVersions() {}

    /// Raises it to what every agent supports. A node that is gone counts, since it may come back as it was. Nothing
    /// holds it below the oldest version, without which no agent serves.
    public static Decision advance(VolumeState volume) {
        boolean everyNodeKnown = volume.members().stream()
                .allMatch(member -> volume.node(member.node()).isPresent());
        IntStream versions = volume.nodes().stream().mapToInt(NodeFacts::protocolVersion);
        int common = everyNodeKnown ? versions.min().orElse(0) : 0;
        int supported = Math.max(common, Authority.OLDEST_PROTOCOL_VERSION);
        if (supported <= volume.authority().protocolVersion()) {
            return Decision.none();
        }
        // Answers in the old version are dropped from now on, and only a new epoch has them all sent again.
        Notice cause = Reason.VERSION_RAISED.because(
                "every agent supports protocol version " + supported + ", and older ones are now refused");
        return new Decision.RaiseVersion(supported)
                .and(volume.epoch() > 0 ? Elections.begin(volume, cause) : Decision.none());
    }
}
