package io.keelson.operator;

import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.keelson.crds.Volume;
import java.util.Set;

/// Asks for a pass over a volume. Every volume gets one when the operator starts, so earlier calls need no effect.
final class Wakeups extends AbstractEventSource<Void, Volume> {
    Wakeups() {
        super(Void.class);
    }

    void wake(String volume) {
        if (isRunning()) {
            getEventHandler().handleEvent(new Event(new ResourceID(volume)));
        }
    }

    @Override
    public Set<Void> getSecondaryResources(Volume volume) {
        return Set.of();
    }
}
