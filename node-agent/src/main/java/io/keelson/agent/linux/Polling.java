package io.keelson.agent.linux;

/// Decides when the loop looks for work again instead of sleeping. Waking a halted processor, above all a virtual
/// one, takes longer than a fast request does. So while work comes in quick succession, the loop waits a moment
/// awake.
final class Polling {
    private static final long WINDOW_NANOS = 60_000;

    /// After a longer gap than this, more work is not likely to come within the window.
    private static final long LONG_GAP_NANOS = 400_000;

    private long idleSinceNanos = System.nanoTime();
    private boolean polling;

    boolean isPolling() {
        return polling;
    }

    /// @param startNanos when the turn found its work
    void turnWorked(long startNanos) {
        polling = startNanos - idleSinceNanos < LONG_GAP_NANOS;
        idleSinceNanos = System.nanoTime();
    }

    /// Any thread that has real work goes first.
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    void turnFoundNothing() {
        if (polling) {
            Thread.yield();
            polling = System.nanoTime() - idleSinceNanos < WINDOW_NANOS;
        }
    }
}
