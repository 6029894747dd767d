package io.keelson.engine.flow;

import io.keelson.engine.host.Alarm;
import java.time.Duration;
import java.util.function.Consumer;

/// Ends work that gets nowhere. It looks once in each period, so that progress costs no timer, and thus gives up
/// after one to two periods.
public final class ProgressWatch {
    private final Duration period;
    private final Consumer<String> stalled;
    private final Alarm alarm;
    private boolean progressed;

    /// @param stalled gets the reason, in words for a person
    public ProgressWatch(Pacing pacing, Consumer<String> stalled) {
        this.period = pacing.settings().sessionDeadline();
        this.stalled = stalled;
        this.alarm = new Alarm(pacing.loop(), this::look);
    }

    public void start() {
        alarm.set(period);
    }

    public void progressed() {
        progressed = true;
    }

    public void stop() {
        alarm.cancel();
    }

    private void look() {
        if (progressed) {
            progressed = false;
            start();
        } else {
            stalled.accept("no progress for " + period.toSeconds() + " s");
        }
    }
}
