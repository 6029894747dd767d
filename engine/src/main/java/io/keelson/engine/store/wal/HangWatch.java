package io.keelson.engine.store.wal;

import io.keelson.engine.host.Alarm;
import io.keelson.engine.store.disk.StoreWork;
import io.keelson.engine.store.format.StoreException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/// Notices a WAL that has records to write and makes no progress. It counts its own ticks, so a pause of the whole
/// process accuses no disk.
final class HangWatch {
    private static final Duration TICK = Duration.ofSeconds(1);
    private static final int MAX_TICKS = 10;

    private final StoreWork work;
    private final BooleanSupplier waiting;
    private final Alarm alarm;
    private int ticks;

    HangWatch(StoreWork work, BooleanSupplier waiting) {
        this.work = work;
        this.waiting = waiting;
        this.alarm = work.alarm(this::tick);
    }

    void watch() {
        alarm.set(TICK);
    }

    void progressed() {
        ticks = 0;
    }

    void stop() {
        alarm.cancel();
    }

    private void tick() {
        if (!waiting.getAsBoolean()) {
            ticks = 0;
        } else if (++ticks < MAX_TICKS) {
            watch();
        } else {
            work.fail(StoreException.hung("the disk has not finished a write for " + MAX_TICKS + " s"));
        }
    }
}
