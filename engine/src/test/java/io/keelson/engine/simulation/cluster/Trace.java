package io.keelson.engine.simulation.cluster;

import io.keelson.authority.Authority;
import io.keelson.authority.Notice;
import io.keelson.authority.ReplicaReport;
import io.keelson.engine.resync.SessionReport;
import io.keelson.engine.simulation.fake.FakeDisk;
import io.keelson.engine.simulation.fake.Scheduler;
import io.keelson.engine.wire.Envelope;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// The story of a run, for a person. It costs nothing while it is off.
public final class Trace implements Watcher {
    private final Scheduler scheduler;
    private final @Nullable Consumer<String> lines;

    Trace(Scheduler scheduler, @Nullable Consumer<String> lines) {
        this.scheduler = scheduler;
        this.lines = lines;
    }

    public void note(Object subject, Object what) {
        if (lines != null) {
            lines.accept("%11.6f %s: %s".formatted(scheduler.nowNanos() / 1e9, subject, what));
        }
    }

    @Override
    public void authorityWritten(Authority authority, List<Notice> events) {
        events.forEach(event -> note("event", event.message()));
        note("authority", authority);
    }

    @Override
    public void replicaReported(String node, ReplicaReport report) {
        note(node, report);
    }

    @Override
    public void sessionReported(String node, SessionReport report) {
        note(node, report);
    }

    @Override
    public void frameSent(String from, String to, Envelope frame) {
        String message = frame.message().toString().replaceAll("checksums=[^,]*, |data=\\w+\\(.*?\\)+(?=])", "");
        note(from + ">" + to, "epoch " + frame.epoch() + " " + message);
    }

    @Override
    public void diskUsed(String node, FakeDisk.Operation operation, String path) {
        note(node, operation + " " + path);
    }
}
