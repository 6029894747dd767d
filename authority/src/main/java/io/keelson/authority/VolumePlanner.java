package io.keelson.authority;

/// Every decision that the operator makes about a volume.
public final class VolumePlanner {
    private VolumePlanner() {}

    /// Decides one pass. Plan again whenever a part of the observation changes, the authority included, and when
    /// `lookAgainIn` has passed.
    @SuppressWarnings("DoNotCallSuggester")
    public static Plan plan(Observation observation) {
        throw new UnsupportedOperationException("the decisions are not written yet");
    }
}
