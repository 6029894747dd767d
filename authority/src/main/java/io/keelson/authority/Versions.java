package io.keelson.authority;

/// The protocol version in force (P8).
final class Versions {
    private Versions() {}

    /// Raises it to what every agent supports. A node that is gone counts, since it may come back as it was. Nothing
    /// holds it below the oldest version, without which no agent serves.
    static void advance(Pass pass) {
        Draft draft = pass.draft;
        int common =
                pass.nodes().stream().mapToInt(NodeFacts::protocolVersion).min().orElse(0);
        boolean everyNodeKnown = draft.members.stream()
                .allMatch(member -> pass.node(member.node()).isPresent());
        int supported = Math.max(everyNodeKnown ? common : 0, Authority.OLDEST_PROTOCOL_VERSION);
        if (supported > draft.protocolVersion) {
            draft.protocolVersion = supported;
            if (draft.epoch > 0) {
                // Answers in the old version are dropped from now on, and only a new epoch has them all sent again.
                Elections.begin(
                        pass,
                        Reason.VERSION_RAISED.because("every agent supports protocol version " + supported
                                + ", and older ones are now refused"));
            }
        }
    }

    static boolean canServe(Pass pass, NodeFacts node) {
        return node.protocolVersion() >= Math.max(pass.draft.protocolVersion, Authority.OLDEST_PROTOCOL_VERSION)
                && node.authorityFormat() >= pass.observed.format();
    }
}
