package io.keelson.authority;

/// The protocol version in force (P8).
final class Versions {
    static final int FIRST = 1;

    private Versions() {}

    /// Raises it to what every agent supports. A node that is gone counts, since it may come back as it was.
    static void advance(Pass pass) {
        Draft draft = pass.draft;
        int supported =
                pass.nodes().stream().mapToInt(NodeFacts::protocolVersion).min().orElse(FIRST);
        boolean everyNodeKnown = draft.members.stream()
                .allMatch(member -> pass.node(member.node()).isPresent());
        if (supported > draft.protocolVersion && everyNodeKnown) {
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
        return node.protocolVersion() >= pass.draft.protocolVersion && node.authorityFormat() >= pass.observed.format();
    }
}
